"""The lexicon model."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _core
from ..errors import InputError
from ..labels import POLARITY, Labels
from ..manifest import read_manifest
from ..model import OnePassModel
from ..options import Options
from ..scripts import scripts_of
from ..sources import BUNDLED
from ..texts import as_texts, thread_count
from .rules import Rules, language_rules, method_rules, stemmer_of
from .terms import (
    STRONGEST,
    Term,
    Terms,
    as_numbers,
    combined,
    plain,
    rated,
    read_terms,
    write_terms,
)

if TYPE_CHECKING:
    from ..explanation import Explanation
    from .word_list import WordList

_POOLED = {"mean": ("polarity",), "strongest": ("positive_strength", "negative_strength")}


class Lexicon(OnePassModel):
    """A word list with rules. It never changes: each edit gives a new one.

    `lexicon[term]` is a valence from -`scale` to `scale`, and `terms` has the whole entries.
    """

    name = "lexicon"
    scorer: _core.LexiconScorer

    def __init__(
        self,
        terms: Terms,
        rules: Rules,
        scale: float = STRONGEST,
        dimensions: Iterable[str] = (),
        polar: bool = True,
        threads: int | None = None,
        labels: Labels | None = None,
    ) -> None:
        self.terms, self.rules, self.scale = terms, rules, scale
        self.dimensions, self.polar = tuple(dimensions), polar
        if not (isinstance(scale, Real) and 0 < scale < 1e12):
            raise InputError(f"a lexicon's scale is its strongest valence, not {scale!r}")
        numbers = as_numbers(terms, scale, len(self.dimensions))
        settings = rules | {"unit": scale / STRONGEST}
        try:
            scorer = _core.LexiconScorer(
                as_texts(list(terms)), numbers, settings, not polar, stemmer_of(rules)
            )
        except RuntimeError:
            raise InputError(f"one of the rules has a value of the wrong type: {rules}") from None
        outputs = (
            (*_POOLED.get(rules["pooling"], ()), *self.dimensions) if polar else self.dimensions
        )
        names = labels or (POLARITY if polar else outputs)
        super().__init__(scorer, Labels(names, outputs if polar else names), thread_count(threads))

    @classmethod
    def of(
        cls,
        words: Mapping[str, float | Term],
        *,
        method: str = "valent",
        language: str = "en",
        scale: float = STRONGEST,
        **settings: Any,
    ) -> "Lexicon":
        """These words, with the language's function words."""
        own = {plain(text): _as_term(text, value) for text, value in words.items()}
        rules, helpers = language_rules(language)
        if method != "valent":  # the other methods' lists bring their own words for some roles
            taken = {term.role for term in own.values()}
            is_complete = method == "pattern" and "negator" in taken
            helpers = {
                t: term for t, term in helpers.items() if not (is_complete or term.role in taken)
            }
        for text in helpers.keys() & own.keys():
            own[text] = combined(helpers[text], own[text])
        lexicon = cls(helpers | own, method_rules(method) | rules, scale, **settings)
        lexicon.scripts = scripts_of(as_texts(list(own)))
        return lexicon

    @classmethod
    def read(
        cls,
        *paths: str | os.PathLike[str],
        method: str | None = None,
        language: str | None = None,
        scale: float | None = None,
        encoding: str | None = None,
        threads: int | None = None,
    ) -> "Lexicon":
        """From files or folders in any of the formats that docs/lexicon.md lists."""
        from .files import read_lists

        found = read_lists(paths, encoding)
        found.method, found.language = method or found.method, language or found.language
        found.scale = scale or found.scale
        return cls.of_list(found, Path(paths[0]).stem, threads)

    @classmethod
    def of_list(cls, found: "WordList", name: str, threads: int | None) -> "Lexicon":
        lexicon = cls.of(
            {text: term for text, term in found.terms.items() if term is not None},
            method=found.method,
            language=found.language,
            scale=found.scale or found.likely_scale(),
            dimensions=found.dimensions,
            polar=found.polar,
            threads=threads,
        )
        lexicon.name = name
        return lexicon

    @classmethod
    def merge(cls, lexicons: Iterable["Lexicon"], votes: int = 1) -> "Lexicon":
        """Keeps a term if at least `votes` lists, and most that have it, agree on its sign."""
        from .learning import merge

        return merge(cls, list(lexicons), votes)

    @classmethod
    def induce(
        cls,
        texts: Any,
        labels: Iterable[Any] | None = None,
        *,
        positive: Iterable[str] = (),
        negative: Iterable[str] = (),
        language: str = "en",
        min_count: int = 2,
    ) -> "Lexicon":
        """Rates the words of these texts by PMI with their labels, or with seed words."""
        from .learning import induce

        seeds = dict.fromkeys(_each(positive), 2.0) | dict.fromkeys(_each(negative), -2.0)
        return induce(cls, as_texts(texts), labels, seeds, language, min_count)

    def tune(self, texts: Any, labels: Iterable[Any]) -> "Lexicon":
        """With the neutral band that gives these texts the best macro-F1."""
        from .learning import best_band

        if not self.polar:
            raise InputError("a lexicon without polarity has no neutral band")
        below, above = best_band(self.score(as_texts(texts)).score, labels)
        return self.with_rules(neutral_below=below, neutral_above=above)

    def edit(
        self,
        words: Mapping[str, float | Term | None] | str | os.PathLike[str] | None = None,
        *,
        remove: Iterable[str] = (),
        negators: Iterable[str] = (),
        modifiers: Mapping[str, float] | None = None,
    ) -> "Lexicon":
        """Adds or changes `words`, given as a mapping or a file. None removes one."""
        if isinstance(words, str | os.PathLike):
            from .files import read_lists

            words = read_lists([words], None).on_scale(self.scale)
        if not all(isinstance(each, Mapping | None) for each in (words, modifiers)):
            raise InputError("words and modifiers each map a term to a number")
        changes: dict[str, float | Term | None] = dict(words or {})
        changes |= dict.fromkeys(_each(remove)) | dict.fromkeys(
            _each(negators), Term(role="negator")
        )
        for text, factor in (modifiers or {}).items():
            changes[text] = Term(role="modifier", factor=_as_term(text, factor).valence)
        terms = dict(self.terms)
        spellings = defaultdict(list)
        for text in terms:
            spellings[_tokens(text)].append(text)
        added = {}
        for text, value in changes.items():
            old = [terms.pop(each) for each in spellings.pop(_tokens(text), ())]
            if value is not None:
                new = _as_term(text, value)
                added[plain(text)] = combined(old[-1], new) if old else new
        edited = self.rebuilt(terms | added, self.rules)
        edited.scripts = self.scripts and sorted(
            {*self.scripts, *scripts_of(as_texts(list(added)))}
        )
        return edited

    def with_rules(self, method: str | None = None, **rules: Any) -> "Lexicon":
        """The same words under another method, or with single rules changed."""
        if unknown := rules.keys() - self.rules.keys():
            raise InputError(f"no rule {min(unknown)!r}; the rules are {', '.join(self.rules)}")
        return self.rebuilt(
            self.terms, self.rules | (method_rules(method) if method else {}) | rules
        )

    def rebuilt(self, terms: Terms, rules: Rules) -> "Lexicon":
        lexicon = Lexicon(
            terms, rules, self.scale, self.dimensions, self.polar, self.threads, self.labels
        )
        lexicon.name, lexicon.notice, lexicon.scripts = self.name, self.notice, self.scripts
        return lexicon

    def explain(self, text: str, target: str | None = None) -> "Explanation":
        from .reasons import explain

        return explain(self, text, target)

    def negation_scopes(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each stretch of `text` that is in a negator's scope."""
        return self.scorer.trace(text)[1]

    def __getitem__(self, term: str) -> float:
        return self.terms[plain(term)].valence

    def __contains__(self, term: str) -> bool:
        return plain(term) in self.terms and self.terms[plain(term)].is_opinion

    def __iter__(self) -> Iterator[str]:
        """The terms that are opinions, and no mere function words."""
        return (text for text, term in self.terms.items() if term.is_opinion)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def write_words(self, folder: Path) -> dict[str, Any]:
        write_terms(folder, self.terms)
        facts = {"scale": self.scale, "ratings": self.dimensions, "polar": self.polar}
        return {"terms": len(self.terms), **facts, "rules": self.rules}

    def _write(self, folder: Path) -> dict[str, Any]:
        return {"kind": "lexicon", **self.write_words(folder)}


def _as_term(text: str, value: float | Term) -> Term:
    if isinstance(value, Term):
        return value
    if not isinstance(value, Real):
        raise InputError(f"{text!r} needs a number, not {value!r}")
    return rated(plain(text), float(value))


def _tokens(text: str) -> tuple[object, ...]:
    """What the core matches, which "don't" shares with "dont", and a face with its skin tones."""
    return tuple(form for form, *_ in _core.split_words(plain(text)))


def _each(terms: Iterable[str]) -> Iterable[str]:
    return [terms] if isinstance(terms, str) else terms


def read_words(folder: Path, stored: dict[str, Any], **settings: Any) -> Lexicon:
    """Opens what `write_words` wrote."""
    terms = read_terms(folder, stored["terms"])
    return Lexicon(
        terms, stored["rules"], stored["scale"], stored["ratings"], stored["polar"], **settings
    )


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> Lexicon:
    options.require_cpu("lexicon")
    if "words_of" in manifest:  # a bundled method over a bundled list
        folder, method = BUNDLED / manifest["words_of"], manifest["method"]
        manifest = read_manifest(folder)
        manifest["rules"] |= method_rules(method)
    return read_words(folder, manifest, threads=options.threads, labels=options.labels_in(manifest))
