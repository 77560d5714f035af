"""Which spans of a text counted, and how that is shown."""

import html
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .errors import InputError, TextTypeError
from .results import Result

if TYPE_CHECKING:
    from .model import Model

_FAINTEST = 0.12  # of the strongest mark; anything fainter is left plain


class Span(NamedTuple):
    start: int
    end: int
    text: str
    contribution: float
    reason: str


class Explanation(list[Span]):
    """The spans in the text's order. `raw` is the sum of their contributions."""

    def __init__(self, text: str, result: Result, spans: Iterable[Span]) -> None:
        super().__init__(sorted(spans))
        self.text, self.label, self.score = text, result.label, result.score
        self.raw = sum(span.contribution for span in self)

    @property
    def spans(self) -> list[Span]:
        return list(self)

    def to_dict(self) -> dict[str, Any]:
        whole = {"text": self.text, "label": self.label, "score": self.score, "raw": self.raw}
        return whole | {"spans": [span._asdict() for span in self]}

    def to_html(self) -> str:
        """The text alone, escaped, with its spans marked."""
        parts = []
        for piece, weight, reason in self._pieces():
            colour = f"rgba({'0,140,110' if weight > 0 else '215,60,40'},{0.55 * abs(weight):.2f})"
            opening = (
                f'<mark style="background:{colour};color:inherit" title="{html.escape(reason)}">'
            )
            parts.append(f"{opening}{html.escape(piece)}</mark>" if weight else html.escape(piece))
        return f'<span style="white-space:pre-wrap">{"".join(parts)}</span>'

    def to_text(self, colour: bool = False, most: int = 20) -> str:
        """The text, the verdict, and the spans that counted most."""

        def painted(piece: str, weight: float) -> str:
            # Control characters in a user's text must not reach the terminal.
            safe = "".join(
                c if c.isprintable() or c in "\n\u200d" else repr(c)[1:-1] for c in piece
            )
            code = f"{1 if abs(weight) > 0.5 else 22};{32 if weight > 0 else 31}"
            return f"\x1b[{code}m{safe}\x1b[0m" if colour and weight else safe

        lines = ["".join(painted(piece, weight) for piece, weight, _ in self._pieces())]
        lines.append(f"{self.label or 'no label'}, score {self.score:+.3f}")
        for span in sorted(sorted(self, key=lambda span: -abs(span.contribution))[:most]):
            shown = span.text if len(span.text) < 40 else span.text[:37] + "..."
            figure = painted(f"{span.contribution:+8.3f}", span.contribution)
            lines.append(
                f"{figure}  {painted(' '.join(shown.split()), 0):20}  {painted(span.reason, 0)}"
            )
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return (
            f"<p>{self.to_html()}<br><b>{html.escape(self.label or '')}</b> {self.score:+.3f}</p>"
        )

    def _pieces(self) -> Iterator[tuple[str, float, str]]:
        """Runs of characters, each with a weight from -1 to 1 and its strongest span's reason."""
        weights, leading = np.zeros(len(self.text)), np.full(len(self.text), -1)
        for index in np.argsort([abs(span.contribution) for span in self]).tolist():
            span = self[index]
            if span.reason != BASELINE:
                weights[span.start : span.end] += span.contribution
                leading[span.start : span.end] = index
        weights /= np.abs(weights).max(initial=1e-9)
        weights[np.abs(weights) < _FAINTEST] = 0
        start = 0
        for (weight, index), run in groupby(
            zip(weights.round(2).tolist(), leading.tolist(), strict=True)
        ):
            end = start + sum(1 for _ in run)
            reason = f"{self[index].contribution:+.2f}: {self[index].reason}" if weight else ""
            yield self.text[start:end], weight, reason
            start = end


BASELINE = "where the model starts from"


def scored_alone(model: "Model", text: str, target: str | None) -> Result:
    if not isinstance(text, str):
        raise TextTypeError(f"explain takes one str, not {type(text).__name__}")
    if model.takes_target and target is None:
        raise InputError(f"to explain {model.name}, name a target")
    result: Result = model.score(text, target)
    return result
