"""What the readers of lexicon files take, and what they fill."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from .terms import MOST_TERMS, Term, plain


@dataclass
class WordList:
    terms: dict[str, Term | None] = field(default_factory=dict)  # None removes a term
    scale: float | None = None  # where the format fixes it
    dimensions: tuple[str, ...] = ()
    polar: bool = True
    method: str = "valent"
    language: str = "en"

    def add(self, text: str, term: Term | None) -> None:
        if len(self.terms) >= MOST_TERMS:
            raise ValueError(f"a lexicon holds at most {MOST_TERMS:,} terms")
        self.terms[plain(text)] = term

    def set_dimensions(self, names: tuple[str, ...], polar: bool) -> None:
        if self.dimensions not in ((), names):
            raise ValueError("its dimensions differ from those of the file before it")
        self.dimensions, self.polar = names, polar

    def strongest(self) -> float:
        return max((abs(term.valence) for term in self.terms.values() if term), default=0)

    def likely_scale(self) -> float:
        strongest = self.strongest()
        return next((scale for scale in (1, 4, 5) if strongest <= scale), strongest)

    def on_scale(self, scale: float) -> dict[str, Term | None]:
        """As edits to another lexicon, whose scale a plain file is taken to share."""
        if not self.polar:
            raise InputError("a list without polarity cannot edit another lexicon")
        ratio = scale / (self.scale or max(scale, self.strongest()))
        return {
            text: term and term._replace(valence=term.valence * ratio, ratings=())
            for text, term in self.terms.items()
        }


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
