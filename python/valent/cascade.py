"""Two models as one: the quick one answers where it is sure, and the other takes the rest."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core import Texts
from .errors import InputError
from .labels import Labels
from .loading import open_folder
from .manifest import read_manifest
from .model import Model, Steps
from .options import Options
from .results import Result, Results
from .sources import BUNDLED

if TYPE_CHECKING:
    from .explanation import Explanation

_STAGES = ("first", "second")


class Cascade(Model):
    """A text goes on to `second` when `first` gives its own label less than `threshold`.

    0 passes nothing on, and 1 all but certainties. `Results.answered_by` names who answered.
    """

    name = "cascade"

    def __init__(self, first: Model, second: Model, threshold: float = 0.6) -> None:
        if sorted(first.labels) != sorted(second.labels):
            raise InputError(
                f"a cascade needs two models with the same labels, "
                f"not {first.labels} and {second.labels}"
            )
        if any(model.takes_target or not model.labels.classes for model in (first, second)):
            raise InputError("a cascade needs models that have classes and take no target")
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {threshold}")
        self.first, self.second, self.threshold = first, second, float(threshold)
        self.labels = Labels(first.labels, thresholds=first.labels.thresholds)
        self.task, self.scripts = second.task, second.scripts
        self._run_like(second)
        self._columns = [second.labels.index(label) for label in first.labels]
        self._codes = np.array([*map(first.labels.index, second.labels), -1], np.int32)

    def score(self, texts: Any, target: Any = None, level: str = "text") -> Any:
        if (
            isinstance(texts, str) and target is None and level == "text"
        ):  # spares a sure text the cost of arrays
            quick: Result = self.first.score(texts)
            is_sure = quick.label is None or quick.probs[quick.label] >= self.threshold
            if is_sure and not self.first.labels.dimensions:
                return quick
        return super().score(texts, target, level)

    def score_in_steps(self, texts: Texts, budget: int | None) -> Steps:
        results = yield from self.first.score_in_steps(
            texts, budget and max(budget, self.first.batch_tokens)
        )
        rows = self._unsure(results)
        return self._merge(
            results, rows, (yield from self.second.score_in_steps(texts.take(rows), budget))
        )

    def explain(self, text: str, target: str | None = None) -> "Explanation":
        answers_first = not len(self._unsure(self.first.score([text])))
        return (self.first if answers_first else self.second).explain(text, target)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._reload:
            return super().__reduce__()
        return Cascade, (self.first, self.second, self.threshold)

    def _unsure(self, results: Results) -> Any:
        confidence = results.probs[np.arange(len(results)), results.codes].astype(float)
        return np.flatnonzero((results.codes >= 0) & (confidence < self.threshold))

    def _merge(self, results: Results, rows: Any, careful: Results) -> Results:
        answered_by = results.extras.get("answered_by")
        if answered_by is None:
            answered_by = np.array([self.first.name, None], object)[
                np.isnan(results.score).view(np.int8)
            ]
        answered_by[rows] = careful.extras.get("answered_by", self.second.name)
        results.codes[rows] = self._codes[careful.codes]
        results.score[rows] = careful.score
        results.probs[rows] = careful.probs[:, self._columns]
        return Results(
            self.labels, results.codes, results.score, results.probs, {"answered_by": answered_by}
        )

    def _write(self, folder: Path) -> dict[str, Any]:
        manifest: dict[str, Any] = {"kind": "cascade", "threshold": self.threshold}
        for stage, model in zip(_STAGES, (self.first, self.second), strict=True):
            model.save(folder / stage)
            manifest[stage] = {"name": Path(model.name).name}
        return manifest


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> Cascade:
    models = []
    for stage in _STAGES:
        name = manifest[stage]["name"]
        own = BUNDLED / name if manifest[stage].get("bundled") else folder / stage
        stays_on_cpu = stage == "first" and read_manifest(own)["kind"] in (
            "lexicon",
            "vader",
            "linear",
        )
        model = open_folder(own, options._replace(device="cpu") if stays_on_cpu else options)
        model.name = name
        models.append(model)
    return Cascade(
        models[0],
        models[1],
        manifest["threshold"] if options.threshold is None else options.threshold,
    )
