"""What the readers of lexicon files take, and what they fill."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from .terms import MOST_TERMS, Term, combined, plain


@dataclass
class WordList:
    terms: dict[str, Term | None] = field(default_factory=dict)  # None removes a term
    scale: float | None = None  # where the format fixes it
    dimensions: tuple[str, ...] = ()
    polar: bool = True
    method: str = "valent"
    language: str = "en"

    @property
    def stands_alone(self) -> bool:
        """A list with a method, a language or dimensions of its own is no edit to ours."""
        return bool(self.dimensions) or (self.method, self.language) != ("valent", "en")

    def add(self, text: str, term: Term | None) -> None:
        if len(self.terms) >= MOST_TERMS:
            raise ValueError(f"a lexicon holds at most {MOST_TERMS:,} terms")
        self.terms[plain(text)] = term

    def join(self, other: "WordList") -> None:
        """Adds another file's terms, on this one's scale."""
        if not self.terms:
            return vars(self).update(vars(other))
        if self.polar != other.polar or () != self.dimensions != other.dimensions != ():
            raise InputError("these lists have different dimensions; read each by itself")
        if other.scale and not self.scale and not self.strongest():
            self.scale = other.scale
        if other.scale or self.scale:
            self.scale = self.scale or self.likely_scale()
            other.terms = other.rescaled(self.scale / (other.scale or other.likely_scale()))
        for text, term in other.terms.items():
            own = self.terms.get(text)
            self.terms[text] = combined(own, term) if own and term else term
        self.dimensions = self.dimensions or other.dimensions
        self.method = other.method if self.method == "valent" else self.method
        self.language = other.language if self.language == "en" else self.language

    def rescaled(self, ratio: float) -> dict[str, Term | None]:
        return {text: t and t._replace(valence=t.valence * ratio) for text, t in self.terms.items()}

    def strongest(self) -> float:
        return max((abs(term.valence) for term in self.terms.values() if term), default=0)

    def likely_scale(self) -> float:
        strongest = self.strongest()
        return next((scale for scale in (1, 4, 5) if strongest <= scale), strongest)

    def on_scale(self, scale: float) -> dict[str, Term | None]:
        """As edits to another lexicon, whose scale a plain file is taken to share."""
        if not self.polar:
            raise InputError("a list without polarity cannot edit another lexicon")
        terms = self.rescaled(scale / (self.scale or max(scale, self.strongest())))
        return {text: term and term._replace(ratings=()) for text, term in terms.items()}


@dataclass
class Source:
    path: Path
    text: str
    line: int = 0  # the one being read

    def lines(self, comment: str | tuple[str, ...] = ()) -> Iterator[str]:
        for self.line, line in enumerate(self.text.split("\n"), 1):  # noqa: B020
            if line.strip() and not line.lstrip().startswith(comment):
                yield line.strip(" ")

    def read_with(self, reader: Callable[["Source", WordList], None], found: WordList) -> None:
        try:
            reader(self, found)
        except (ValueError, LookupError) as error:
            shown = self.text.split("\n")[max(self.line, 1) - 1][:80]
            cause = error if isinstance(error, ValueError) else "a field is missing or unknown"
            raise InputError(
                f"{self.path}, line {self.line}: cannot read {shown!r}: {cause}"
            ) from None
