"""Importing this adds the expression `pl.col(...).valent.score()`."""

import polars as pl

from . import ModelOrName, loaded, result_table


@pl.api.register_expr_namespace("valent")
class Namespace:
    def __init__(self, expression: pl.Expr) -> None:
        self._expression = expression

    def score(self, model: ModelOrName = None, *, probs: bool = False) -> pl.Expr:
        """A struct column named `sentiment`. It works in lazy and streaming queries too."""
        scorer = loaded(model)

        def run(texts: pl.Series) -> pl.Series:
            return pl.DataFrame(result_table(scorer, texts, probs)).to_struct()

        kind = run(pl.Series([], dtype=pl.String)).dtype
        return self._expression.map_batches(run, kind, is_elementwise=True).alias("sentiment")
