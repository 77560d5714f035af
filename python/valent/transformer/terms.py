"""Finds aspect terms and opinion words by tagging each word of a sentence."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..lexicon.model import Lexicon
from ..lexicon.rules import ENGLISH, METHODS, language_rules
from ..lexicon.terms import Term
from ..spans import Spans
from ..tokenizer import Encoded, Tokenizer

# The finder's outputs for a word: a softmax over the first three, and one over the last two.
OUTSIDE, BEGINS, CONTINUES, PLAIN, OPINION = range(5)
_LONGEST = 128  # tokens; a sentence without end is read in windows


class WordSequences(NamedTuple):
    sequences: Encoded
    first_tokens: NDArray[np.int64]  # each word's place among the ids; -1 if it has no token


def encode_words(tokenizer: Tokenizer, words: Spans) -> WordSequences:
    """Word by word, since tidying leaves the tokenizer no offsets of its own."""
    ids, offsets = tokenizer.encode(words.texts())
    # Of the marks around each word, only those that open and close a sentence stay.
    kept = np.ones(len(ids), bool)
    opens = np.diff(words.row, prepend=-1) != 0
    kept[offsets[:-1]], kept[offsets[1:] - 1] = opens, np.roll(opens, -1)
    lengths = np.diff(offsets) - 2
    places = np.concatenate([[0], kept.cumsum()])
    bounds = np.append(places[offsets[:-1][opens]], places[-1])
    ids, bounds, _ = _core.cut_windows(ids[kept], bounds, _LONGEST, 1, 1)
    inner = np.ones(len(ids), bool)
    inner[bounds[:-1]] = inner[bounds[1:] - 1] = False
    firsts = np.append(np.flatnonzero(inner), -1)[
        np.where(lengths > 0, lengths.cumsum() - lengths, -1)
    ]
    return WordSequences(Encoded(ids, bounds), firsts)


def decode(words: Spans, logits: NDArray[Any]) -> tuple[Spans, Spans]:
    """The aspect terms and the opinions, from each word's logits."""
    in_term = np.logaddexp(logits[:, BEGINS], logits[:, CONTINUES]) > logits[:, OUTSIDE]
    in_opinion = (logits[:, OPINION] > logits[:, PLAIN]) & ~in_term
    # The finder misses some negators, and "good" is a wrong account of "not very good".
    follows = np.diff(words.row, append=-1) == 0
    leads = np.roll(in_opinion, -1) & follows & ~in_term
    negates = _negators().score(words.texts()).score > 0
    bridged = negates & np.roll(leads, -1) & follows & ~in_opinion
    in_opinion |= (negates & leads) | bridged | np.roll(bridged, 1)
    return (
        _runs(words, in_term, logits[:, CONTINUES] >= logits[:, BEGINS]),
        _runs(words, in_opinion, in_opinion),
    )


def nearest(terms: Spans, opinions: Spans) -> NDArray[np.int64]:
    """For each term, the closest opinion in its sentence, or -1."""
    if not len(opinions.row):
        return np.full(len(terms.row), -1)
    after = np.searchsorted((opinions.row << 32) + opinions.start, (terms.row << 32) + terms.start)
    sides = np.clip([after - 1, after], 0, len(opinions.row) - 1)
    gaps = np.maximum(opinions.start[sides] - terms.end, terms.start - opinions.end[sides])
    # An opinion before a term is its own only as "a great view"; else it is the last term's.
    costs = np.where(opinions.row[sides] == terms.row, gaps * [[3], [1]], np.inf)
    best = costs.argmin(axis=0), np.arange(len(after))
    return np.where(np.isfinite(costs[best]), sides[best], -1)


@cache
def _negators() -> Lexicon:
    """Scores a negator above 0."""
    terms = language_rules("en")[1]
    return Lexicon(
        {text: Term(1) for text, term in terms.items() if term.role == "negator"},
        METHODS["valent"] | ENGLISH,
        threads=1,
    )


def _runs(words: Spans, inside: NDArray[Any], continues: NDArray[Any]) -> Spans:
    joins = inside & continues & np.roll(inside, 1) & (np.diff(words.row, prepend=-1) == 0)
    first, last = inside & ~joins, inside & ~np.roll(joins, -1)
    return Spans(words.source, words.row[first], words.start[first], words.end[last])
