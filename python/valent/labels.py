"""A model's labels, and what they say about its outputs and its score."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError

LabelSets = list[tuple[str, ...] | None]
POLARITY = ("negative", "neutral", "positive")
_SIGNS = {
    **dict.fromkeys(("negative", "neg", "against", "bearish"), -1.0),
    **dict.fromkeys(("neutral", "neu", "none", "mixed"), 0.0),
    **dict.fromkeys(("positive", "pos", "favor", "bullish"), 1.0),
    "very negative": -2.0,
    "very positive": 2.0,
}


class Labels(tuple[str, ...]):
    """A model's outputs are a probability for each class, and then a value for each dimension.

    Where the labels name the dimensions there are no classes. `thresholds` marks a multi-label
    model.
    """

    dimensions: tuple[str, ...]
    thresholds: tuple[float, ...] | None
    classes: int

    def __new__(
        cls,
        names: Iterable[str],
        dimensions: Iterable[str] = (),
        thresholds: Iterable[float] | None = None,
    ) -> Self:
        labels = super().__new__(cls, names)
        labels.dimensions = tuple(dimensions)
        labels.thresholds = None if thresholds is None else tuple(map(float, thresholds))
        labels.classes = 0 if labels == labels.dimensions else len(labels)
        return labels

    def renamed(self, names: Sequence[str]) -> "Labels":
        return Labels(names, self.dimensions if self.classes else names, self.thresholds)

    def class_scores(self) -> list[float]:
        """Where each class lies in [-1, 1]; nothing for classes that have no order."""
        if self.thresholds or not self.classes:
            return []
        names = [label.lower().replace("_", " ") for label in self]
        stars = [re.fullmatch(r"([-+]?\d+(?:\.\d+)?)(?: ?stars?)?", name) for name in names]
        if all(stars) and len(values := [float(match[1]) for match in stars if match]) > 1:
            low, high = min(values), max(values)
            if low > 1 and set(values) <= {2, 3, 4, 5}:  # stars, of which the worst never came up
                low, high = 1, 5
            return [2 * (value - low) / ((high - low) or 1) - 1 for value in values]
        signs = [_SIGNS[name] for name in names if name in _SIGNS]
        if len(signs) < len(names) or not any(signs):
            return []
        return [sign / max(map(abs, signs)) for sign in signs]

    def make_head(self) -> _core.Head:
        names = [label.lower() for label in self[: self.classes]]
        neutral = next((names.index(n) for n in ("neutral", "neu", "none") if n in names), -1)
        kind = 2 if not self.classes else 1 if self.thresholds else 0  # as in cpp/scoring/head.hpp
        return _core.Head(len(self), kind, self.class_scores(), neutral)


def label_names(labels: Any) -> list[str | None]:
    """A user's column of labels as text, with None for a missing one."""
    return [_name(value) for value in _values(labels)]


def label_sets(labels: Any, multi_label: bool) -> LabelSets:
    """Each row's labels: from a list, a JSON list, or text with | between them.

    Where the rows are known to be multi-label, commas and semicolons separate too, and an empty
    cell has no labels.
    """

    def parse(value: Any) -> tuple[str, ...] | None:
        if isinstance(value, str):
            try:
                value = json.loads(value) if value[:1] == "[" else value
            except (ValueError, RecursionError):
                value = (
                    value.strip("[]").replace("'", "").split(",") if value[:2] == "['" else value
                )
        is_list = not isinstance(value, str)
        if isinstance(value, str):
            value = re.split("[|,;]" if multi_label else "[|]", value) if value.strip() else None
        if isinstance(value, Iterable) and not isinstance(value, bytes):
            names = {name.casefold(): name for name in map(_name, value) if name}
            return tuple(names.values()) if names or is_list or multi_label else None
        return (name,) if (name := _name(value)) else () if multi_label else None

    known: dict[str, tuple[str, ...] | None] = {}
    return [
        (known[v] if v in known else known.setdefault(v, parse(v)))
        if isinstance(v, str)
        else parse(v)
        for v in _values(labels)
    ]


def label_matrix(sets: LabelSets, labels: Sequence[str]) -> NDArray[np.float32]:
    """1 where a row has a label, whatever its letter case."""
    names = [label.casefold() for label in labels]
    kinds = {each: index for index, each in enumerate(dict.fromkeys(sets))}
    table = np.zeros((len(kinds), len(names)), np.float32)
    for each, index in kinds.items():
        for name in each or ():
            if name.casefold() not in names:
                raise InputError(
                    f"the model has no label {name!r}; its labels are {', '.join(labels)}"
                )
            table[index, names.index(name.casefold())] = 1
    return table[[kinds[each] for each in sets]]


def _values(labels: Any) -> Iterable[Any]:
    if isinstance(labels, str) or not isinstance(labels, Iterable) or hasattr(labels, "columns"):
        raise InputError(f"expected a column of labels, not a {type(labels).__name__}")
    if getattr(labels, "ndim", 1) != 1:
        raise InputError(
            "expected a column of labels, not a matrix; for multi-label, give each row a "
            "list of names"
        )
    values: Iterable[Any] = labels.to_pylist() if hasattr(labels, "to_pylist") else labels
    return values


def _name(value: Any) -> str | None:
    """5 and 5.0 are one label."""
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    name = "" if value is None else str(value).strip()
    if name[-2:] == ".0" and name[:-2].lstrip("-").isdigit():
        return name[:-2]
    return None if name in ("", "nan", "NaN", "<NA>", "NaT") else name
