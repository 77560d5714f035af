"""Explains any model by scoring a text once without each of its words."""

from typing import TYPE_CHECKING

import numpy as np

from .errors import InputError
from .explanation import Explanation, Span, scored_alone
from .spans import Spans
from .texts import as_texts

if TYPE_CHECKING:
    from .model import Model

LONGEST = 50_000  # characters
_PASSAGE_WORDS = 100  # a longer text is taken passage by passage, which keeps the cost linear


def explain_by_occlusion(model: "Model", text: str, target: str | None) -> Explanation:
    if isinstance(text, str) and len(text) > LONGEST:
        raise InputError(f"{model.name} explains at most {LONGEST:,} characters, not {len(text):,}")
    result = scored_alone(model, text, target)
    words = Spans.of_words(as_texts(text), 1)
    places = np.stack([words.start, words.end], axis=1)
    spans = []
    for passage in np.array_split(places, -(-len(places) // _PASSAGE_WORDS)) if len(places) else ():
        first, last = (
            (0, len(text)) if len(passage) == len(places) else (passage[0, 0], passage[-1, 1])
        )
        variants = [text[first:last], *(f"{text[first:a]} {text[b:last]}" for a, b in passage)]
        scored = model.score(as_texts(variants), target)
        has_order = result.label is None or model.labels.class_scores()
        values = scored.score if has_order else scored.probs[:, model.labels.index(result.label)]
        what = "the score" if has_order else f"the probability of {result.label}"
        for (start, end), without in zip(passage.tolist(), values[1:].tolist(), strict=True):
            change = (float(values[0]) - without) * len(passage) / len(places)
            reason = f"without it, {what} goes from {values[0]:.2f} to {without:.2f}"
            spans.append(Span(start, end, text[start:end], change, reason))
    return Explanation(text, result, spans)
