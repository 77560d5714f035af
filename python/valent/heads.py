"""What a model's labels say about its score."""

import re
from collections.abc import Sequence

from . import _core

POLARITY = ("negative", "neutral", "positive")
_SIGNS = {
    **dict.fromkeys(("negative", "neg", "against", "bearish"), -1.0),
    **dict.fromkeys(("neutral", "neu", "none", "mixed"), 0.0),
    **dict.fromkeys(("positive", "pos", "favor", "bullish"), 1.0),
    "very negative": -2.0,
    "very positive": 2.0,
}


def class_scores(labels: Sequence[str]) -> list[float]:
    """Where each class lies in [-1, 1]; nothing for classes that have no order."""
    names = [label.lower().replace("_", " ") for label in labels]
    stars = [re.fullmatch(r"(\d+) ?stars?", name) for name in names]
    if all(stars):
        values = [float(match[1]) for match in stars if match]
        return [2 * (value - min(values)) / (max(values) - min(values)) - 1 for value in values]
    signs = [_SIGNS[name] for name in names if name in _SIGNS]
    if len(signs) < len(names) or not any(signs):
        return []
    return [sign / max(map(abs, signs)) for sign in signs]


def make_head(labels: Sequence[str], multi_label: bool = False) -> _core.Head:
    names = [label.lower() for label in labels]
    neutral = next((names.index(name) for name in ("neutral", "neu", "none") if name in names), -1)
    return _core.Head(
        len(labels), multi_label, [] if multi_label else class_scores(labels), neutral
    )
