"""The linear model: a softmax over hashed features, scored in one pass in the core."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from .features import Extractor, FeatureSet
from .labels import Labels
from .lexicon.model import read_words
from .model import OnePassModel
from .options import Options
from .tagger import Tagger

if TYPE_CHECKING:
    from .explanation import Explanation

_WEIGHTS = "weights.npy"
# In the order of FeatureKind in cpp/features/extractor.hpp.
_KINDS = (
    "as words",
    "by spelling",
    "under negation",
    "as a lexicon entry",
    "",
    "by part of speech",
)
_OPINION, _OVERALL = 3, 4


class LinearModel(OnePassModel):
    """Logits are `scale * sum(weights[features]) / sqrt(len(features)) + bias`.

    It keeps its own copy of the lexicon and tagger, so that newer ones cannot shift its features.
    """

    name = "linear"
    precision = "int16"

    def __init__(
        self,
        extractor: Extractor,
        weights: NDArray[np.int16],
        scale: float,
        bias: list[float],
        labels: Labels,
        threads: int,
    ) -> None:
        self.extractor, self.weights, self.scale, self.bias = extractor, weights, scale, bias
        if not np.isfinite([scale, *bias]).all():
            raise ValueError("its scale or bias is not a number")
        super().__init__(
            _core.LinearScorer(extractor.native, weights, scale, bias, labels.make_head()),
            labels,
            threads,
        )

    @classmethod
    def rounded(
        cls,
        extractor: Extractor,
        weights: NDArray[Any],
        bias: NDArray[Any],
        labels: Labels,
        threads: int,
    ) -> "LinearModel":
        scale = float(max(np.abs(weights).max(), 1e-9) / 32767)
        return cls(
            extractor,
            np.rint(weights / scale).astype(np.int16),
            scale,
            bias.tolist(),
            labels,
            threads,
        )

    def explain(self, text: str, target: str | None = None) -> "Explanation":
        """The raw score is the log-odds of positive against negative, or else of the label."""
        from .explanation import BASELINE, Explanation, Span, scored_alone

        result = scored_alone(self, text, target)
        if not text.strip():
            return Explanation(text, result, [])
        direction = self._direction(result.label)
        features = self.extractor.native.trace(text)
        shares = (
            self.weights[features[:, 0]] @ direction * self.scale / math.sqrt(max(len(features), 1))
        )
        overall, opinions = features[:, 1] == _OVERALL, features[:, 1] == _OPINION
        baseline = float(direction @ self.bias)
        if opinions.any():  # the lexicon's overall score is its opinions' doing
            shares[opinions] += shares[overall].sum() / opinions.sum()
        else:
            baseline += shares[overall].sum()
        parts: dict[tuple[int, int], dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for (_, kind, start, end), share in zip(
            features[~overall].tolist(), shares[~overall].tolist(), strict=True
        ):
            parts[start, end][_KINDS[kind]] += share
        spans = [
            Span(
                start,
                end,
                text[start:end],
                sum(each.values()),
                ", ".join(f"{v:+.2f} {k}" for k, v in each.items()),
            )
            for (start, end), each in parts.items()
            if any(each.values())
        ]
        return Explanation(
            text, result, [*spans, Span(0, len(text), text, float(baseline), BASELINE)]
        )

    def _direction(self, label: str | None) -> NDArray[Any]:
        if order := self.labels.class_scores():
            return np.asarray(np.array(order) - np.mean(order))
        own: NDArray[Any] = np.array([name == label for name in self.labels], float)
        if not self.labels.thresholds:
            own -= (1 - own) / max(len(own) - 1, 1)
        return own

    def _write(self, folder: Path) -> dict[str, Any]:
        np.save(folder / _WEIGHTS, self.weights)
        features, lexicon, tagger = (
            self.extractor.features,
            self.extractor.lexicon,
            self.extractor.tagger,
        )
        if tagger:
            tagger.write(folder)
        return {
            "kind": "linear",
            "features": features._asdict(),
            "lexicon": lexicon and lexicon.write_words(folder),
            "scale": self.scale,
            "bias": self.bias,
        }


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> LinearModel:
    options.require_cpu("linear")
    features = FeatureSet(**manifest["features"])
    lexicon = manifest["lexicon"] and read_words(folder, manifest["lexicon"])
    return LinearModel(
        Extractor(features, lexicon, Tagger(folder) if features.pos else None),
        np.load(
            folder / _WEIGHTS, mmap_mode="r", allow_pickle=False
        ).copy(),  # mapping checks the size
        manifest["scale"],
        manifest["bias"],
        options.labels_in(manifest),
        options.threads,
    )
