"""A coarser view of a multi-label model."""

from pathlib import Path
from typing import Any

import numpy as np

from ._core import Texts
from .labels import Labels
from .loading import open_folder
from .model import Model, Steps
from .options import Options
from .results import Results
from .sources import BUNDLED

_INNER = "fine"


class Grouped(Model):
    """A group's probability is that of its likeliest member."""

    def __init__(self, fine: Model, groups: dict[str, list[str]], labels: Labels) -> None:
        self.fine, self.groups, self.labels = fine, groups, labels
        self.task, self.scripts = fine.task, fine.scripts
        self._run_like(fine)
        self._members = [[fine.labels.index(name) for name in each] for each in groups.values()]

    def score_in_steps(self, texts: Texts, budget: int | None) -> Steps:
        fine = yield from self.fine.score_in_steps(texts, budget)
        probs = np.stack([fine.probs[:, members].max(axis=1) for members in self._members], axis=1)
        codes = np.where(fine.codes < 0, -1, probs.argmax(axis=1)).astype(np.int32)
        return Results(self.labels, codes, np.where(fine.score == 0, 0, probs.max(axis=1)), probs)

    def _write(self, folder: Path) -> dict[str, Any]:
        self.fine.save(folder / _INNER)
        groups = dict(zip(self.labels, self.groups.values(), strict=True))
        return {"kind": "grouped", "groups": groups, "thresholds": self.labels.thresholds}


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> Grouped:
    place = BUNDLED / manifest["bundled"] if "bundled" in manifest else folder / _INNER
    labels = Labels(manifest["groups"], thresholds=manifest["thresholds"])
    fine = open_folder(place, options._replace(labels=None))
    return Grouped(fine, manifest["groups"], options.name_labels(labels))
