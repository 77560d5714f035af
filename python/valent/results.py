"""What a model returns: a Result for one text, and Results for a column."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, repeat
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from .labels import Labels

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Columns = dict[str, NDArray[Any]]


class Result:
    """One text's `label`, `score` and `probs`. A missing text has None and NaN."""

    # The core fills the first four, in order.
    __slots__ = ("label", "score", "_labels", "_packed", "_parts")  # noqa: RUF023

    def __init__(
        self,
        label: str | None,
        score: float,
        labels: Labels,
        packed: bytes,
        parts: "dict[str, Result] | None" = None,
    ) -> None:
        self.label = label
        self.score = score
        self._labels = labels
        self._packed = packed
        self._parts = parts

    @property
    def probs(self) -> Any:
        """A dict by label, or None from a model without classes."""
        outputs = memoryview(self._packed).cast("f")
        return dict(zip(self._labels, outputs, strict=False)) if self._labels.classes else None

    @property
    def values(self) -> dict[str, float] | None:
        outputs = memoryview(self._packed).cast("f")[self._labels.classes :]
        return dict(zip(self._labels.dimensions, outputs, strict=True)) or None

    @property
    def label_set(self) -> list[str] | None:
        """Of a multi-label model: the labels above their thresholds."""
        if self._labels.thresholds is None or self.score != self.score:
            return None
        pairs = zip(self.probs.items(), self._labels.thresholds, strict=True)
        return [label for (label, p), threshold in pairs if p >= threshold]

    @property
    def parts(self) -> "dict[str, Result]":
        """Of several models run together: each one's result, by name."""
        return getattr(self, "_parts", None) or {}

    def to_dict(self) -> dict[str, Any]:
        """For JSON. What the model does not give is left out, and a missing text has nulls."""
        if self.score != self.score:
            return {"label": None, "score": None, "probs": None}
        record = {"label": self.label, "score": self.score, "probs": self.probs}
        if self._labels.dimensions:
            record["values"] = self.values
        if self._labels.thresholds:
            record["label_set"] = self.label_set
        if self.parts:
            record["parts"] = {name: part.to_dict() for name, part in self.parts.items()}
        return record

    def _key(self) -> tuple[object, ...]:
        own = self.label, repr(self.score), tuple(self._labels), self._packed  # NaN equals NaN
        return *own, *self.parts.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = "".join(
            f", {name}={{{', '.join(f'{key!r}: {value:.3f}' for key, value in numbers.items())}}}"
            for name, numbers in (("probs", self.probs), ("values", self.values))
            if numbers
        )
        return f"Result(label={self.label!r}, score={self.score:.3f}{shown})"


class Results:
    """A column of results, in input order.

    `codes` indexes `labels`, with -1 for no label. `extras` holds further columns, which are
    attributes too, and `parts` the results of several models run together. Where a text can have
    several rows or none, `texts` is the number of texts, and `row` says whose each row is.
    """

    def __init__(
        self,
        labels: Labels,
        codes: NDArray[np.int32],
        score: NDArray[np.float32],
        outputs: NDArray[np.float32],
        extras: Columns | None = None,
        parts: "dict[str, Results] | None" = None,
        texts: int | None = None,
    ) -> None:
        self.labels = labels
        self.codes = codes
        self.score = score
        self.outputs = outputs
        self.extras = extras or {}
        self.parts = parts or {}
        self.texts = texts

    @classmethod
    def join(cls, pieces: Sequence["Results"]) -> "Results":
        first = pieces[0]
        if len(pieces) == 1:
            return first
        extras = {name: np.concatenate([p.extras[name] for p in pieces]) for name in first.extras}
        texts = None
        if first.texts is not None:
            *starts, texts = accumulate((piece.texts or 0 for piece in pieces), initial=0)
            extras["row"] += np.repeat(starts, [len(piece) for piece in pieces])
        return cls(
            first.labels,
            np.concatenate([piece.codes for piece in pieces]),
            np.concatenate([piece.score for piece in pieces]),
            np.concatenate([piece.outputs for piece in pieces]),
            extras,
            {name: cls.join([piece.parts[name] for piece in pieces]) for name in first.parts},
            texts,
        )

    def with_columns(self, extras: Columns, texts: int | None = None) -> "Results":
        texts = self.texts if texts is None else texts
        return Results(
            self.labels,
            self.codes,
            self.score,
            self.outputs,
            self.extras | extras,
            self.parts,
            texts,
        )

    @cached_property
    def label(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], dtype=object)[self.codes]

    @property
    def probs(self) -> Any:
        """A column for each label, or None from a model without classes."""
        return self.outputs[:, : self.labels.classes] if self.labels.classes else None

    @property
    def values(self) -> Any:
        """A column for each of `labels.dimensions`, or None."""
        return self.outputs[:, self.labels.classes :] if self.labels.dimensions else None

    @cached_property
    def label_sets(self) -> list[list[str] | None] | None:
        """Of a multi-label model: each row's labels above their thresholds."""
        return self._label_lists().to_pylist() if self.labels.thresholds else None

    @property
    def answered_by(self) -> NDArray[np.object_] | None:
        """Of a cascade: the name of the model that gave each row."""
        return self.extras.get("answered_by")

    def __getattr__(self, name: str) -> NDArray[Any]:
        try:
            column: NDArray[Any] = vars(self)["extras"][name]
        except KeyError:
            raise AttributeError(f"these results have no {name!r}") from None
        return column

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, rows: int) -> Result: ...
    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> "Results": ...
    def __getitem__(self, rows: Any) -> "Result | Results":
        parts = {name: part[rows] for name, part in self.parts.items()} if self.parts else None
        if isinstance(rows, int | np.integer):
            code = self.codes.item(rows)
            label = self.labels[code] if code >= 0 else None
            packed = self.outputs[rows].tobytes()
            return Result(label, self.score.item(rows), self.labels, packed, parts)
        extras = {name: column[rows] for name, column in self.extras.items()}
        columns = self.codes[rows], self.score[rows], self.outputs[rows]
        return Results(self.labels, *columns, extras, parts, self.texts)

    def of_texts(self, first: int, end: int) -> "Results":
        """As if only these texts had been scored."""
        if self.texts is None:
            return self[first:end]
        own = self[slice(*np.searchsorted(self.row, (first, end)))]
        return own.with_columns({"row": own.row - first}, end - first)

    def of_text(self, index: int) -> "Result | Results":
        return self[index] if self.texts is None else self.of_texts(index, index + 1)

    def __iter__(self) -> Iterator[Result]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Results({len(self)} rows, labels={self.labels})"

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each row as `Result.to_dict` gives it; with several rows a text, with its extras."""
        if (
            self.parts
            or self.labels.dimensions
            or self.labels.thresholds
            or np.isnan(self.score).any()
        ):
            records = [result.to_dict() for result in self]
        else:  # three times as quick
            rows = zip(*self.outputs.T.tolist(), strict=True)
            probs = map(dict, map(zip, repeat(tuple(self.labels)), rows))
            records = [
                {"label": a, "score": b, "probs": c}
                for a, b, c in zip(self.label.tolist(), self.score.tolist(), probs, strict=True)
            ]
        for name, column in self.extras.items() if self.texts is not None else ():
            for record, value in zip(records, column.tolist(), strict=True):
                record[name] = value
        return records

    def to_arrow(self, probs: bool = True) -> "pyarrow.Table":
        """The columns `label`, `score` and `prob_<label>`, with nulls for a missing text."""
        import pyarrow as pa

        columns = {} if self.parts else self._own_columns(probs)
        for prefix, part in self.parts.items():
            table = part.to_arrow(probs)
            columns |= {f"{prefix}_{name}": table[name] for name in table.column_names}
        for name, column in self.extras.items():
            columns[name] = pa.array(column, pa.string() if column.dtype == object else None)
        return pa.table(columns)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def _own_columns(self, probs: bool) -> dict[str, Any]:
        import pyarrow as pa
        import pyarrow.compute as pc

        missing = np.isnan(self.score)
        columns = {
            "label": pa.array(self.labels).take(pa.array(self.codes, mask=self.codes < 0)),
            "score": pa.array(self.score, mask=missing),
        }
        if self.labels.thresholds:  # as text, which every file format can hold
            columns["labels"] = pc.binary_join(self._label_lists(), "|")
        names = [f"prob_{label}" for label in self.labels[: self.labels.classes]]
        for index, name in enumerate([*names, *self.labels.dimensions]):
            if probs or index >= len(names):
                columns[name] = pa.array(self.outputs[:, index], mask=missing)
        return columns

    def _label_lists(self) -> "pyarrow.ListArray":
        import pyarrow as pa

        above = self.probs >= np.array(self.labels.thresholds)
        offsets = np.concatenate([[0], above.sum(axis=1).cumsum()]).astype(np.int32)
        names = pa.array(self.labels).take(above.nonzero()[1])
        return pa.ListArray.from_arrays(offsets, names, mask=pa.array(np.isnan(self.score)))
