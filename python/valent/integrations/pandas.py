"""Importing this adds `series.valent.score()`."""

import pandas as pd

from . import ModelOrName, loaded, result_table


@pd.api.extensions.register_series_accessor("valent")
class Accessor:
    def __init__(self, series: pd.Series) -> None:
        self._series = series

    def score(
        self, model: ModelOrName = None, *, prefix: str = "sentiment", probs: bool = False
    ) -> pd.DataFrame:
        """The result columns, on this series' index."""
        table = result_table(loaded(model), self._series, probs)
        frame = table.rename_columns(
            [f"{prefix}_{name}" for name in table.column_names]
        ).to_pandas()
        frame.index = self._series.index
        return frame
