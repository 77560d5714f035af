"""How a new model did on the rows that it was not shown, beside the default model."""

from functools import cached_property
from typing import Any

import numpy as np

from ..evaluation import Evaluation, compare
from ..labels import POLARITY, Labels
from ..loading import DEFAULT_MODEL, load
from ..results import Results
from .targets import Rows


class Validation:
    """`trained` is the new model's Evaluation. `polarity` has both models' by name, where the
    labels have an order that the default model can be judged by."""

    def __init__(self, results: Results, rows: Rows) -> None:
        self._results, self._rows = results, rows
        names = np.array(results.labels, object)
        is_multi = results.labels.thresholds
        given = (
            [list(names[row >= 0.5]) for row in rows.wanted]
            if is_multi
            else names[rows.wanted.argmax(1)]
        )
        self.trained = compare(results, given)

    @cached_property
    def polarity(self) -> dict[str, Evaluation]:
        if not (scores := self._results.labels.class_scores()):
            return {}
        signs = np.sign(np.round(scores, 6)).astype(np.int32) + 1
        given = np.array(POLARITY)[signs[self._rows.wanted.argmax(1)]]
        probs = {
            "trained": self._results.probs @ np.eye(3, dtype=np.float32)[signs],
            # Where nothing is labelled neutral, the default model may not say so either.
            DEFAULT_MODEL: load().score(self._rows.texts).probs * np.isin(range(3), signs),
        }
        return {name: compare(_likeliest(each), given) for name, each in probs.items()}

    def __str__(self) -> str:
        lines = [f"on {self.trained.rows:,} rows held out:", _line("trained", self.trained)]
        if not self.polarity:
            commonest = (
                max(each.support for each in self.trained.per_class.values()) / self.trained.rows
            )
            lines.append(
                f"  {DEFAULT_MODEL} has other labels; the commonest class is {commonest:.1%} "
                "of the rows"
            )
        elif len(self._results.labels) <= len(POLARITY):
            lines.append(_line(DEFAULT_MODEL, self.polarity[DEFAULT_MODEL]))
        else:
            lines += [
                "as negative, neutral or positive:",
                *map(_line, self.polarity, self.polarity.values()),
            ]
        return "\n".join(lines)


def _likeliest(probs: Any) -> Results:
    probs = (probs / np.maximum(probs.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32)
    return Results(
        Labels(POLARITY), probs.argmax(1).astype(np.int32), probs[:, 2] - probs[:, 0], probs
    )


def _line(name: str, figures: Evaluation) -> str:
    low, high = figures.intervals["macro_f1"]
    return (
        f"  {name:12} accuracy {100 * figures.accuracy:5.1f}   macro-F1 "
        f"{100 * figures.macro_f1:5.1f} ({100 * low:.1f}-{100 * high:.1f})"
    )
