"""Importing this adds the expression `pl.col(...).valent.score()`."""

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

        def run(rows: pl.Series) -> pl.Series:
            texts, *toward = rows.struct.unnest().get_columns() if targets else [rows]
            return pl.DataFrame(result_table(scorer, texts, probs, *toward)).to_struct()

        kind = (
            pl.DataFrame(result_table(scorer, [], probs, [] if targets else None)).to_struct().dtype
        )
        rows = pl.struct(text=self._expression, target=targets[0]) if targets else self._expression
        return rows.map_batches(run, kind, is_elementwise=True).alias(scorer.task or "sentiment")
