"""Importing this adds the expression `pl.col(...).valent.score()`."""

from typing import Any

import polars as pl

from . import ModelOrName, loaded, result_table


@pl.api.register_expr_namespace("valent")
class Namespace:
    def __init__(self, expression: pl.Expr) -> None:
        self._expression = expression

    def score(
        self, model: ModelOrName = None, *, probs: bool = False, target: str | pl.Expr | None = None
    ) -> pl.Expr:
        """A struct column named after the model's task. It works in streaming queries too."""
        scorer = loaded(model)
        targets = (
            [] if target is None else [target if isinstance(target, pl.Expr) else pl.lit(target)]
        )

        def results(texts: Any, toward: Any = None) -> pl.Series:
            return pl.Series(result_table(scorer, texts, probs, toward).to_struct_array())

        def run(rows: pl.Series) -> pl.Series:
            return results(*rows.struct.unnest().get_columns()) if targets else results(rows)

        kind = results([], [] if targets else None).dtype
        rows = pl.struct(text=self._expression, target=targets[0]) if targets else self._expression
        return rows.map_batches(run, kind, is_elementwise=True).alias(scorer.task or "sentiment")
