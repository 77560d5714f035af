"""Lexicons from data: merging by vote, tuning the neutral band, and induction by PMI."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import InputError
from ..labels import POLARITY, Labels, label_names
from .rules import language_rules, stemmer_of
from .terms import STRONGEST, Term

if TYPE_CHECKING:
    from .model import Lexicon

_PRIOR_TEXTS = 1  # added to each class's count of a word, so that a rare word stays mild
_LEAST_EVIDENCE = 0.8  # standard errors between a word's rating and 0


def merge(kind: type["Lexicon"], lexicons: Sequence["Lexicon"], votes: int) -> "Lexicon":
    if not 1 <= votes <= len(lexicons):
        raise InputError(f"votes must be from 1 to the number of lexicons, {len(lexicons)}")
    if not all(lexicon.polar for lexicon in lexicons):
        raise InputError("only lexicons with a polarity can vote")
    first = lexicons[0]
    ballots: dict[str, list[float]] = defaultdict(list)
    terms: dict[str, Term] = {}
    masks: Counter[str] = Counter()
    for lexicon in reversed(lexicons):
        for text, term in lexicon.terms.items():
            if term.valence:
                ballots[text].append(term.valence * first.scale / lexicon.scale)
            elif not term.role:  # a phrase that keeps its words from counting
                masks[text] += 1
            if term.role:
                terms[text] = Term(role=term.role, factor=term.factor)
    for text, values in ballots.items():
        fewer, more = sorted(([v for v in values if v * sign > 0] for sign in (1, -1)), key=len)
        if len(more) >= votes and len(more) > len(fewer):
            terms[text] = terms.get(text, Term())._replace(valence=fmean(more))
    kept = {text: term for text, term in terms.items() if term.valence or not term.is_opinion}
    kept = {text: Term() for text, count in masks.items() if count >= votes} | kept
    merged = kind(kept, first.rules, first.scale, threads=first.threads)
    merged.notice = "\n".join(dict.fromkeys(each.notice for each in lexicons if each.notice))
    merged.scripts = sorted({script for each in lexicons for script in each.scripts or ()})
    return merged


def best_band(scores: NDArray[Any], labels: Iterable[Any]) -> tuple[float, float]:
    classes = _classes(labels, len(scores))
    kept = (classes >= 0) & ~np.isnan(scores)
    scores, classes = scores[kept], classes[kept]
    if len(set(classes.tolist())) < 2:
        raise InputError("tuning needs texts of at least two classes")
    # The band keeps 0 inside it, so that a text without opinions stays neutral.
    steps = np.linspace(0, 1, 101)
    negative = np.array([np.searchsorted(np.sort(scores[classes == c]), -steps) for c in range(3)])
    positive = np.array([np.searchsorted(np.sort(-scores[classes == c]), -steps) for c in range(3)])
    support = np.bincount(classes, minlength=3)[:, None, None]
    below, above = np.broadcast_arrays(negative[:, :, None], positive[:, None, :])
    called = np.stack([below, support - below - above, above])  # as what, of which class, band
    f1 = sum(2 * called[c, c] / np.maximum(support[c] + called[c].sum(0), 1) for c in range(3))
    low, high = np.unravel_index(np.argmax(f1), (len(steps), len(steps)))
    return 0 - round(float(steps[low]), 2), round(float(steps[high]), 2)


def induce(
    kind: type["Lexicon"],
    texts: _core.Texts,
    labels: Iterable[Any] | None,
    seeds: dict[str, float],
    language: str,
    min_count: int,
) -> "Lexicon":
    if (labels is None) == (not seeds):
        raise InputError("give either labels, or positive and negative seed words")
    if labels is None:
        codes = kind.of(seeds, language=language).score(texts).codes
        classes = np.where(codes == 1, -1, codes)
    else:
        labels = list(label_names(labels))
        classes = _classes(labels, len(texts))
    if not {0, 2} <= set(classes.tolist()):
        raise InputError(
            "induction needs both positive and negative texts, and these have not both"
        )

    rules, function_words = language_rules(language)
    counts = _core.count_words(texts, rules["elision"])
    barred = {text for text, term in function_words.items() if term.role not in ("name", "filler")}
    forms = (
        w for w in sorted(counts, key=counts.__getitem__) if w not in barred and not w.isdigit()
    )
    # Forms that share a stem are counted together, under the commonest.
    stem = stemmer_of(rules) or str
    vocabulary = list({stem(form): form for form in forms}.values())
    anywhere = _count(kind, vocabulary, texts, classes, language)
    opinions = [
        word for word in vocabulary if _rating(anywhere[word].sum(0), anywhere[""][0], min_count)
    ]
    # A negator acts on the next opinion, so its reach is known only once the opinions are.
    found = _count(kind, opinions, texts, classes, language)
    words: dict[str, float | Term] = {}
    for word in opinions:
        plain, negated = (_rating(each, found[""][0], min_count) for each in found[word])
        if plain:
            words[word] = Term(plain, negated=negated)
    lexicon = kind.of(words | seeds, language=language).with_rules(negative_weight=1)
    return lexicon if labels is None else lexicon.tune(texts, labels)


def _count(
    kind: type["Lexicon"],
    words: list[str],
    texts: _core.Texts,
    classes: NDArray[Any],
    language: str,
) -> dict[str, NDArray[Any]]:
    """Each word's uses by context (plain, negated) and class; under "", the texts of each class."""
    finder = kind.of(dict.fromkeys(words, 1.0), language=language)
    _, terms, offsets = finder.scorer.find_opinions(texts, finder.threads)
    owners = np.repeat(classes, np.diff(offsets))
    cells = 3 * terms[owners >= 0].astype(np.int64) + owners[owners >= 0]
    table = np.bincount(cells, minlength=6 * len(finder.terms)).reshape(-1, 2, 3)
    found: dict[str, NDArray[Any]] = defaultdict(lambda: np.zeros((2, 3)))
    found |= zip(finder.terms, table, strict=True)
    found[""] = np.bincount(classes[classes >= 0], minlength=3)[None]
    return found


def _rating(uses: NDArray[Any], texts: NDArray[Any], min_count: int) -> float | None:
    """PMI with positive less PMI with negative, shrunk by how much the word marks neutral text."""
    if uses[0] + uses[2] < min_count:
        return None
    shares = texts / texts.sum()
    smoothed = uses + 3 * _PRIOR_TEXTS * shares
    negative, neutral, positive = smoothed / np.maximum(shares, 1e-9)
    difference = np.log(positive / negative)
    if abs(difference) < _LEAST_EVIDENCE * np.sqrt(1 / smoothed[0] + 1 / smoothed[2]):
        return None
    value = 2 * difference * (1 - neutral / (negative + neutral + positive))
    return round(float(np.clip(value, -STRONGEST, STRONGEST)), 2) if abs(value) > 0.5 else None


def _classes(labels: Iterable[Any], count: int) -> NDArray[np.int64]:
    names = [name and name.casefold() for name in label_names(labels)]
    if len(names) != count:
        raise InputError(f"there are {count} texts and {len(names)} labels")
    found = Labels(sorted({name for name in names if name}))
    scores = (
        [POLARITY.index(name) - 1.0 for name in found]
        if set(found) <= set(POLARITY)
        else found.class_scores()
    )
    if len(scores) != len(found):
        raise InputError(
            f"a lexicon learns from polarity or stars, not from {', '.join(found[:5])}"
        )
    classes = {
        name: 1 + int(np.sign(round(score, 6))) for name, score in zip(found, scores, strict=True)
    }
    return np.array([classes[name] if name else -1 for name in names], np.int64)
