"""Puts the scope engine's reading of a text into words."""

from typing import TYPE_CHECKING

from ..explanation import Explanation, Span, scored_alone

if TYPE_CHECKING:
    from .model import Lexicon

# In the order of Effect in cpp/lexicon/reader.hpp.
_EFFECTS = (
    "in capitals",
    "stretched",
    "exclaimed",
    "in a question",
    "before a contrast",
    "after a contrast",
    "conceded",
    "in a wish or a condition",
    "repeated",
    "perhaps a name",
)


def explain(lexicon: "Lexicon", text: str, target: str | None) -> Explanation:
    result = scored_alone(lexicon, text, target)
    entries = list(lexicon.terms.values())
    opinions = lexicon.scorer.trace(text)[0]
    counted = sum(negator is None for _, _, _, negator, *_ in opinions)
    spans = []
    for (start, end), index, share, negator, modifiers, degree, effects in opinions:
        term = entries[index]
        ratings = zip(lexicon.dimensions, term.ratings, strict=False)
        reasons = [f"rated {term.valence:+g}"] * lexicon.polar
        reasons += [f"{name} {value:.2g}" for name, value in ratings if value]
        if modifiers:
            verb = "intensified" if degree >= 1 else "softened"
            reasons.append(f"{verb} by {text[slice(*modifiers)]!r}")
        if negator:
            reasons.append(f"negated by {text[slice(*negator)]!r}")
        reasons += [effect for bit, effect in enumerate(_EFFECTS) if effects >> bit & 1]
        if not lexicon.polar:
            first = max(-1, min(1, degree * term.ratings[0])) if term.ratings else 0
            share = 0 if negator else first / counted
        spans.append(Span(start, end, text[start:end], share, ", ".join(reasons)))
    return Explanation(text, result, spans)
