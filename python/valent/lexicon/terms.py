"""A lexicon's entries, and the file that a model folder keeps them in."""

import math
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, ModelError

# In the order of Role in cpp/lexicon/lexicon.hpp.
ROLES = (
    "",
    "negator",
    "modifier",
    "contrast",
    "concession",
    "irrealis",
    "boundary",
    "alternative",
    "filler",
    "shifter",
    "link",
    "wildcard",
    "name",
)
STRONGEST = 4  # the core's scale
MOST_TERMS = 5_000_000
TERMS_FILE = "terms.tsv"
_CODES = {role: code for code, role in enumerate(ROLES)}


class Term(NamedTuple):
    valence: float = 0.0
    role: str = ""
    factor: float = 1.0  # of a modifier
    negated: float | None = None  # its valence under negation, where the rules are not to decide
    ratings: tuple[float, ...] = ()  # one for each of the lexicon's dimensions

    @property
    def is_opinion(self) -> bool:
        return bool(self.valence or any(self.ratings)) or self.role in ("", "wildcard")


Terms = dict[str, Term]


def plain(text: str) -> str:
    """Words match in any letter case, but :D is not :d."""
    if not isinstance(text, str) or not (words := unicodedata.normalize("NFC", text).split()):
        raise InputError(f"a term is a word or a phrase, not {text!r}")
    return " ".join(word.lower() if word[0].isalnum() else word for word in words)


def rated(text: str, valence: float) -> Term:
    """A star after a single word stands for any ending."""
    return Term(valence, "wildcard" if text[-1] == "*" and text[:-1].isalpha() else "")


def combined(old: Term, new: Term) -> Term:
    """A valence leaves a function word its role, and a role leaves a word its valence."""
    if not new.role and old.role not in ("", "name", "filler", "wildcard"):
        return new._replace(role=old.role, factor=old.factor)
    return new if new.is_opinion else old._replace(role=new.role, factor=new.factor)


def as_numbers(terms: Terms, scale: float, dimensions: int) -> NDArray[np.float32]:
    """The rows that the core's LexiconScorer takes."""
    if len(terms) > MOST_TERMS:
        raise InputError(f"a lexicon holds at most {MOST_TERMS:,} terms, not {len(terms):,}")
    numbers = np.zeros((len(terms), 4 + dimensions), np.float32)
    if terms:
        valences, roles, factors, negated, ratings = zip(*terms.values(), strict=True)
        with np.errstate(over="ignore"):
            numbers[:, :2] = np.array([valences, negated], float).T * (STRONGEST / scale)
            numbers[:, 2], numbers[:, 3] = factors, [_CODES[role] for role in roles]
            if dimensions:
                numbers[:, 4:] = [each or (0,) * dimensions for each in ratings]
    wrong = (np.abs(numbers) > 1e4).any(axis=1) | np.isnan(np.delete(numbers, 1, 1)).any(axis=1)
    if wrong.any():
        text = list(terms)[wrong.argmax()]
        raise InputError(f"{text!r} has a value far outside the lexicon's scale of ±{scale:g}")
    return numbers


def read_terms(folder: Path, count: int) -> Terms:
    """Lines of term, valence, role, factor, negated valence and ratings, as far as needed."""
    lines = (folder / TERMS_FILE).read_bytes().decode("utf-8", "surrogatepass").split("\n")[:-1]
    if len(lines) != count:
        raise ModelError(
            f"{folder / TERMS_FILE} has {len(lines)} lines, and its manifest says {count}"
        )
    terms = {}
    parsed: dict[str, Term] = {}  # few lines differ in more than their term
    for number, line in enumerate(lines, 1):
        text, _, rest = line.partition("\t")
        if rest not in parsed:
            try:
                parsed[rest] = _parse(*rest.split("\t"))
            except (ValueError, KeyError):
                raise ModelError(
                    f"{TERMS_FILE}, line {number}, is not a valid term: {line!r}"
                ) from None
        terms[text] = parsed[rest]
    return terms


def write_terms(folder: Path, terms: Mapping[str, Term]) -> None:
    def cell(value: Any, usual: Any = None) -> str:
        return "" if value == usual else repr(float(value)).removesuffix(".0")

    lines = (
        "\t".join(
            [
                text,
                cell(t.valence),
                t.role,
                cell(t.factor, 1),
                cell(t.negated),
                *map(cell, t.ratings),
            ]
        ).rstrip("\t")
        for text, t in terms.items()
    )
    (folder / TERMS_FILE).write_bytes(
        "".join(f"{line}\n" for line in lines).encode("utf-8", "surrogatepass")
    )


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a number")
    return value


def _parse(
    valence: str, role: str = "", factor: str = "", negated: str = "", *ratings: str
) -> Term:
    own = number(negated) if negated else None
    return Term(
        number(valence),
        ROLES[_CODES[role]],
        number(factor or "1"),
        own,
        tuple(map(number, ratings)),
    )
