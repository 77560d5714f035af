"""The linear model: a softmax over hashed features, scored in one pass in the core."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .features import FeatureSet
from .heads import make_head
from .lexicon import LexiconFiles
from .model import OnePassModel
from .options import Options

_WEIGHTS = "weights.npy"


class LinearModel(OnePassModel):
    """Logits are `scale * sum(weights[features]) / sqrt(len(features)) + bias`.

    It keeps its own copy of the lexicon, so that a newer word list cannot shift its features.
    """

    precision = "int16"

    def __init__(
        self,
        features: FeatureSet,
        lexicon: LexiconFiles | None,
        weights: NDArray[np.int16],
        scale: float,
        bias: list[float],
        labels: tuple[str, ...],
        threads: int,
    ) -> None:
        self.features, self.lexicon = features, lexicon
        self.weights, self.scale, self.bias = weights, scale, bias
        extractor = features.compile(lexicon.compile() if lexicon else None)
        super().__init__(
            _core.LinearScorer(extractor, weights, scale, bias, make_head(labels)), labels, threads
        )

    def _write(self, folder: Path) -> dict[str, Any]:
        np.save(folder / _WEIGHTS, self.weights)
        return {
            "kind": "linear",
            "labels": self.labels,
            "features": self.features._asdict(),
            "lexicon": self.lexicon and self.lexicon.write(folder),
            "scale": self.scale,
            "bias": self.bias,
        }


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> LinearModel:
    options.require_cpu("linear")
    return LinearModel(
        FeatureSet(**manifest["features"]),
        manifest["lexicon"] and LexiconFiles.read(folder, manifest["lexicon"]),
        np.load(folder / _WEIGHTS, allow_pickle=False),
        manifest["scale"],
        manifest["bias"],
        options.name_labels(manifest["labels"]),
        options.threads,
    )
