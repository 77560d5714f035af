"""How well a model's labels agree with given ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .model import Model
from .results import Results
from .texts import as_texts

_RESAMPLES = 2000
_BINS = 10


class ClassFigures(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int


class CalibrationBin(NamedTuple):
    rows: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Evaluation:
    """Figures are from 0 to 1. Macro averages run over the classes that the given labels have.

    `confusion[i, j]` counts the rows labelled `labels[i]` that the model called `labels[j]`.
    `intervals` holds 95% bootstrap intervals. `skipped` rows lacked a label or a text.
    """

    labels: tuple[str, ...]
    rows: int
    skipped: int
    accuracy: float
    macro_f1: float
    macro_recall: float
    intervals: dict[str, tuple[float, float]]
    per_class: dict[str, ClassFigures]
    confusion: NDArray[np.int64]
    calibration_error: float
    calibration: list[CalibrationBin]

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "per_class": {label: figures._asdict() for label, figures in self.per_class.items()},
            "confusion": self.confusion.tolist(),
            "calibration": [each._asdict() for each in self.calibration],
        }


def evaluate(model: Model, texts: Any, labels: Iterable[Any]) -> Evaluation:
    """Labels match the model's whatever their letter case, and None or NaN leaves a row out."""
    return compare(model.score(as_texts(texts)), labels)


def compare(results: Results, labels: Iterable[Any]) -> Evaluation:
    given = _label_names(labels)
    if len(given) != len(results):
        raise InputError(f"there are {len(results)} texts and {len(given)} labels")
    names = {label.casefold(): label for label in results.labels}
    found = sorted(set(given) - {None})  # type: ignore[type-var]
    # A model without a neutral class can be measured on data with one. Any other is a mistake.
    if unknown := [name for name in found if name not in names and name != "neutral"]:
        raise InputError(
            f"the model has no label {unknown[0]!r}; its labels are {', '.join(results.labels)} "
            "(rename them with labels= or --labels)"
        )
    classes = [*names, *(name for name in found if name not in names)]
    index = {name: code for code, name in enumerate(classes)}
    gold = np.array([index.get(name, -1) for name in given], np.int64)
    kept = (gold >= 0) & (results.codes >= 0)
    if not kept.any():
        raise InputError("no row has both a text and a label")
    gold, called, size = gold[kept], results.codes[kept], len(classes)
    confusion = np.bincount(gold * size + called, minlength=size * size).reshape(size, size)

    # Resampling rows is the same as drawing the confusion matrix from its own shares.
    resampled = np.random.default_rng(0).multinomial(
        len(gold), confusion.ravel() / len(gold), _RESAMPLES
    )
    spread = _summary(resampled.reshape(-1, size, size))
    shown = (*results.labels, *classes[len(names) :])
    figures = zip(*(values.tolist() for values in _class_figures(confusion)), strict=True)
    bins = _calibration(results.probs[kept, called], gold == called)
    return Evaluation(
        labels=shown,
        rows=len(gold),
        skipped=len(given) - len(gold),
        **{name: float(value) for name, value in _summary(confusion).items()},  # type: ignore[arg-type]
        intervals={
            name: tuple(np.percentile(values, [2.5, 97.5]).tolist())
            for name, values in spread.items()
        },
        per_class={label: ClassFigures(*each) for label, each in zip(shown, figures, strict=True)},
        confusion=confusion,
        calibration_error=sum(each.rows * abs(each.confidence - each.accuracy) for each in bins)
        / len(gold),
        calibration=bins,
    )


def _label_names(labels: Any) -> list[Any]:
    values = labels.to_pylist() if hasattr(labels, "to_pylist") else list(labels)
    missing = ("", "nan", "<na>")
    names = (None if value is None else str(value).strip().casefold() for value in values)
    return [None if name in missing else name for name in names]


def _class_figures(confusion: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    hits, support, called = (
        confusion.diagonal(axis1=-2, axis2=-1),
        confusion.sum(-1),
        confusion.sum(-2),
    )
    return (
        hits / np.maximum(called, 1),
        hits / np.maximum(support, 1),
        2 * hits / np.maximum(support + called, 1),
        support,
    )


def _summary(confusion: NDArray[Any]) -> dict[str, Any]:
    _, recall, f1, support = _class_figures(confusion)
    present = (support > 0).sum(-1)
    return {
        "accuracy": (recall * support).sum(-1) / support.sum(-1),
        "macro_f1": f1.sum(-1) / present,
        "macro_recall": recall.sum(-1) / present,
    }


def _calibration(confidence: NDArray[Any], right: NDArray[Any]) -> list[CalibrationBin]:
    places = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    groups = (places == place for place in np.unique(places))
    return [
        CalibrationBin(int(rows.sum()), float(confidence[rows].mean()), float(right[rows].mean()))
        for rows in groups
    ]
