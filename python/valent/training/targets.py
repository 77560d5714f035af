"""Users' labels as classes, and as the matrix that every method is fitted to."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import Texts
from ..errors import InputError
from ..labels import Labels, LabelSets, label_names

FEWEST_ROWS = 10
MOST_CLASSES = 1000
_MOST_HELD_OUT = 1000
ClassWeight = str | Mapping[Any, float] | None


class Rows(NamedTuple):
    texts: Texts
    wanted: NDArray[np.float32]  # each row's share of each class

    def take(self, rows: NDArray[np.int64]) -> "Rows":
        return Rows(self.texts.take(rows), self.wanted[rows])

    def split(self, seed: int) -> tuple["Rows", "Rows"]:
        """Rows to fit, and a tenth of each class to validate on. Equal texts stay together."""
        numbers, firsts = self.texts.distinct()
        classes = self.wanted[firsts].argmax(axis=1)
        order = np.random.default_rng(seed).permutation(len(firsts))
        order = order[np.argsort(classes[order], kind="stable")]
        step = max(10, -(-len(firsts) // _MOST_HELD_OUT))
        # A class's first text is always learned.
        held = order[np.flatnonzero(np.diff(classes[order], prepend=-1) == 0)[::step]]
        is_held = np.isin(numbers, held)
        if not is_held.any():
            return self, self
        return self.take(np.flatnonzero(~is_held)), self.take(np.flatnonzero(is_held))


class Census:
    """Counts the labels, batch by batch. Spellings that differ in letter case are one class."""

    def __init__(self, multi_label: bool) -> None:
        self.multi_label, self.rows = multi_label, 0
        self._seen = 0
        self._spellings: Counter[str] = Counter()

    def add(self, has_text: NDArray[np.bool_], labels: LabelSets) -> None:
        if len(labels) != len(has_text):
            raise InputError(f"there are {len(has_text)} texts and {len(labels)} labels")
        kept = [each for each, keep in zip(labels, has_text.tolist(), strict=True) if keep]
        if None in kept:
            row = next(i for i, each in enumerate(labels) if each is None and has_text[i])
            raise InputError(
                f"labels are missing, first in row {self._seen + row + 1}; label or remove "
                "those rows"
            )
        for each, count in Counter(kept).items():
            self.multi_label |= len(each or ()) != 1
            self._spellings.update(dict.fromkeys(each or (), count))
        if len(self._spellings) > 3 * MOST_CLASSES:
            raise InputError(
                f"there are more than {MOST_CLASSES} classes; is this the label column?"
            )
        self._seen += len(labels)
        self.rows += len(kept)

    def labels(self, known: Labels | None) -> Labels:
        """`known` are those of a model that is trained further, or that teaches."""
        names = {name.casefold(): name for name, _ in reversed(self._spellings.most_common())}
        if known is None and len(names) < 2:
            found = (
                f"every label is {next(iter(names.values()))!r}"
                if names
                else "no row has a text and a label"
            )
            raise InputError(f"training needs at least two classes, and {found}")
        if known is not None and (new := names.keys() - {name.casefold() for name in known}):
            raise InputError(
                f"the label {names[min(new)]!r} is not one of the model's: {', '.join(known)}"
            )
        if self.rows < FEWEST_ROWS:
            raise InputError(
                f"too few rows: training needs at least {FEWEST_ROWS}, not {self.rows}"
            )
        if known is not None:
            if self.multi_label and not known.thresholds:
                raise InputError("the rows have several labels each, and the model gives one")
            return Labels(known, thresholds=known.thresholds)
        if len(names) > MOST_CLASSES or (len(names) > self.rows / 2 and not self.multi_label):
            raise InputError(
                f"too few rows: {self.rows:,} for {len(names):,} classes; is this the label column?"
            )
        ordered = sorted(names.values(), key=str.casefold)
        if self.multi_label:
            return Labels(ordered, thresholds=[0.5] * len(ordered))
        scores = Labels(ordered).class_scores() or range(len(ordered))
        return Labels(name for _, name in sorted(zip(scores, ordered, strict=True)))


def row_weights(wanted: NDArray[Any], labels: Labels, class_weight: ClassWeight) -> NDArray[Any]:
    """One for each row and class, with a mean of about 1."""
    if isinstance(class_weight, Mapping):
        names = (str(name).casefold() for name in label_names(class_weight.keys()))
        given = dict(zip(names, class_weight.values(), strict=True))
        if unknown := given.keys() - {name.casefold() for name in labels}:
            raise InputError(f"class_weight names {min(unknown)!r}, which is not a label")
        weights = np.array([given.get(name.casefold(), 1.0) for name in labels])
        if weights.dtype.kind not in "if" or not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError("a class's weight is a number above 0")
    elif class_weight == "balanced":
        counts = np.maximum(wanted.sum(axis=0), 1)
        weights = (
            np.sqrt(np.maximum(len(wanted) - counts, 1) / counts)
            if labels.thresholds
            else 1 / counts
        )
    elif class_weight is None:
        weights = np.ones(len(labels))
    else:
        raise InputError(f"class_weight is 'balanced', None or a mapping, not {class_weight!r}")
    if labels.thresholds:
        return np.asarray(1 + wanted * (weights - 1), np.float32)
    each = wanted @ weights
    return np.repeat((each / each.mean()).astype(np.float32)[:, None], len(labels), axis=1)
