"""Importing this adds `series.valent.score()`."""

from typing import Any

import pandas as pd

from . import ModelOrName, loaded, prefixed, result_table


@pd.api.extensions.register_series_accessor("valent")
class Accessor:
    def __init__(self, series: pd.Series) -> None:
        self._series = series

    def score(
        self,
        model: ModelOrName = None,
        *,
        prefix: str | None = None,
        probs: bool = False,
        target: Any = None,
    ) -> pd.DataFrame:
        """The result columns, on this series' index."""
        scorer = loaded(model)
        frame = prefixed(
            scorer, result_table(scorer, self._series, probs, target), prefix
        ).to_pandas()
        frame.index = self._series.index
        return frame
