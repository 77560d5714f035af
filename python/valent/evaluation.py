"""How well a model's labels agree with given ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .labels import label_matrix, label_names, label_sets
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

    Of a multi-label model, `accuracy` is the share of rows with exactly the right labels, and
    `confusion[i]` is label i's own matrix of absent and present.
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


def evaluate(model: Model, texts: Any, labels: Iterable[Any], target: Any = None) -> Evaluation:
    """Labels match the model's whatever their letter case, and None or NaN leaves a row out."""
    return compare(model.score(as_texts(texts), target), labels)


def compare(results: Results, labels: Iterable[Any]) -> Evaluation:
    if results.texts is not None:
        raise InputError("to evaluate aspects, give each text's target")
    if not results.labels.classes:
        raise InputError("this model gives values and no classes, so it has no labels to compare")
    if results.labels.thresholds:
        return _compare_sets(results, labels)
    given: list[Any] = [name and name.casefold() for name in label_names(labels)]
    if len(given) != len(results):
        raise InputError(f"there are {len(results)} texts and {len(given)} labels")
    names = {label.casefold(): label for label in results.labels}
    found = sorted(set(given) - {None})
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
        intervals={name: _interval(values) for name, values in spread.items()},
        per_class={label: ClassFigures(*each) for label, each in zip(shown, figures, strict=True)},
        confusion=confusion,
        calibration_error=_calibration_error(bins),
        calibration=bins,
    )


def _compare_sets(results: Results, labels: Iterable[Any]) -> Evaluation:
    given = label_sets(labels, multi_label=True)
    if len(given) != len(results):
        raise InputError(f"there are {len(results)} texts and {len(given)} labels")
    kept = ~np.isnan(results.score)
    if not kept.any():
        raise InputError("no row has both a text and a label")
    gold, probs = label_matrix(given, results.labels)[kept] > 0, results.probs[kept]
    called = probs >= np.array(results.labels.thresholds)
    kinds, counts = np.unique((2 * gold + called).astype(np.uint8), axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(gold), counts / len(gold), _RESAMPLES // 10)
    weights = np.vstack([counts, draws]).astype(float)
    confusions = np.stack([weights @ (kinds == cell) for cell in range(4)], -1).reshape(
        len(weights), -1, 2, 2
    )
    precision, recall, f1, support = (each[..., 1] for each in _class_figures(confusions))
    present = np.maximum((support > 0).sum(-1), 1)
    summary = {
        "accuracy": weights @ (kinds % 3 == 0).all(axis=1) / len(gold),
        "macro_f1": f1.sum(-1) / present,
        "macro_recall": recall.sum(-1) / present,
    }
    figures = zip(
        precision[0].tolist(), recall[0].tolist(), f1[0].tolist(), map(int, support[0]), strict=True
    )
    bins = _calibration(probs.ravel(), gold.ravel())
    return Evaluation(
        labels=tuple(results.labels),
        rows=len(gold),
        skipped=len(given) - len(gold),
        **{name: float(values[0]) for name, values in summary.items()},  # type: ignore[arg-type]
        intervals={name: _interval(values[1:]) for name, values in summary.items()},
        per_class={
            label: ClassFigures(*each) for label, each in zip(results.labels, figures, strict=True)
        },
        confusion=confusions[0].astype(np.int64),
        calibration_error=_calibration_error(bins),
        calibration=bins,
    )


def _interval(values: NDArray[Any]) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return low, high


def _calibration_error(bins: list[CalibrationBin]) -> float:
    return sum(b.rows * abs(b.confidence - b.accuracy) for b in bins) / sum(b.rows for b in bins)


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
