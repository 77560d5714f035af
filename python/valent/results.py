"""What a model returns: a Result for one text, and Results for a column."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class Result:
    """One text's `label`, `score` and `probs`. A missing text has None and NaN."""

    __slots__ = ("label", "score", "_labels", "_packed")  # noqa: RUF023  The core fills them in order.

    def __init__(self, label: str | None, score: float, labels: Sequence[str], packed: bytes):
        self.label = label
        self.score = score
        self._labels = labels
        self._packed = packed

    @property
    def probs(self) -> dict[str, float]:
        return dict(zip(self._labels, memoryview(self._packed).cast("f"), strict=True))

    def _key(self) -> tuple[object, ...]:
        return self.label, repr(self.score), tuple(self._labels), self._packed  # NaN equals NaN

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        probs = ", ".join(f"{label!r}: {value:.3f}" for label, value in self.probs.items())
        return f"Result(label={self.label!r}, score={self.score:.3f}, probs={{{probs}}})"


class Results:
    """A column of results, in input order.

    `codes` indexes `labels`, with -1 for no label. `extras` holds further columns by name.
    """

    def __init__(
        self,
        labels: tuple[str, ...],
        codes: NDArray[np.int32],
        score: NDArray[np.float32],
        probs: NDArray[np.float32],
        extras: dict[str, NDArray[Any]] | None = None,
    ) -> None:
        self.labels = labels
        self.codes = codes
        self.score = score
        self.probs = probs
        self.extras = extras or {}

    @classmethod
    def join(cls, parts: Sequence["Results"]) -> "Results":
        if len(parts) == 1:
            return parts[0]
        return cls(
            parts[0].labels,
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.probs for part in parts]),
            {
                name: np.concatenate([part.extras[name] for part in parts])
                for name in parts[0].extras
            },
        )

    @cached_property
    def label(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], dtype=object)[self.codes]

    @property
    def answered_by(self) -> NDArray[np.object_] | None:
        """Of a cascade: the name of the model that gave each row."""
        return self.extras.get("answered_by")

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, rows: int) -> Result: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> "Results": ...
    def __getitem__(self, rows: int | slice | NDArray[Any]) -> "Result | Results":
        if isinstance(rows, int | np.integer):
            code = self.codes.item(rows)
            label = self.labels[code] if code >= 0 else None
            return Result(label, self.score.item(rows), self.labels, self.probs[rows].tobytes())
        extras = {name: column[rows] for name, column in self.extras.items()}
        return Results(self.labels, self.codes[rows], self.score[rows], self.probs[rows], extras)

    def __iter__(self) -> Iterator[Result]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Results({len(self)} rows, labels={self.labels})"

    def to_arrow(self, probs: bool = True) -> "pyarrow.Table":
        """The columns `label`, `score` and `prob_<label>`, with nulls for a missing text."""
        import pyarrow as pa

        missing = np.isnan(self.score)
        columns = {
            "label": pa.array(self.labels).take(pa.array(self.codes, mask=self.codes < 0)),
            "score": pa.array(self.score, mask=missing),
        }
        for index, label in enumerate(self.labels if probs else ()):
            columns[f"prob_{label}"] = pa.array(self.probs[:, index], mask=missing)
        for name, column in self.extras.items():
            columns[name] = pa.array(column, pa.string() if column.dtype == object else None)
        return pa.table(columns)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())
