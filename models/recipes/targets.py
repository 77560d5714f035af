"""Texts with a target, for the aspect and stance heads, and sentences with their terms marked."""

import random
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from valent.features import words

from .corpora import LABELS, MODEL_LABELLED, Corpora, Target, sample, sure
from .transfer import sentences

STANCES = ("against", "none", "favor")
_MARKED = re.compile(r"\[([-=+])(.+?)\]|\{(.+?)\}")

Span = tuple[int, int]


class Pair(NamedTuple):
    text: str
    toward: str
    target: Target
    weight: float = 1.0  # 0 for a pair without a label


class Marked(NamedTuple):
    text: str
    terms: dict[Span, int]  # each one's class
    opinions: list[Span] | None  # None where nobody marked them

    def pairs(self) -> list[Pair]:
        return [Pair(self.text, self.text[a:b], sure(c)) for (a, b), c in self.terms.items()]


def restaurant_sentences(corpora: Corpora) -> list[Marked]:
    terms: dict[str, dict[Span, int]] = defaultdict(dict)
    for record in corpora.trainable("mams_term/train"):
        terms[record["text"]][record["start"], record["end"]] = LABELS.index(record["label"])
    return [Marked(text, each, None) for text, each in terms.items()]


def written_sentences(corpora: Corpora) -> list[Marked]:
    files = sorted((MODEL_LABELLED / "aspects").glob("*.txt"))
    marked = [_unmark(line) for file in files for line in file.read_text("utf-8").splitlines()]
    return [each for each in marked if corpora.may_train_on(each.text)]


def _unmark(line: str) -> Marked:
    text, terms, opinions, done = "", {}, [], 0
    for match in _MARKED.finditer(line):
        text += line[done : match.start()]
        inner, done = match[2] or match[3], match.end()
        span = len(text), len(text) + len(inner)
        if match[1]:
            terms[span] = "-=+".index(match[1])
        else:
            opinions.append(span)
        text += inner
    return Marked(text + line[done:], terms, opinions)


def pairs_of(marked: list[Marked]) -> list[Pair]:
    return [pair for each in marked for pair in each.pairs()]


def stances(corpora: Corpora) -> list[Pair]:
    rows = [
        (r["label"], r["target"], r["text"]) for r in corpora.trainable("tweeteval_stance/train")
    ]
    lines = (MODEL_LABELLED / "stance/posts.tsv").read_text("utf-8").splitlines()
    return [
        Pair(text.removesuffix(" #SemST"), toward, sure(STANCES.index(label)))
        for label, toward, text in (*rows, *(line.split("\t") for line in lines))
    ]


def unlabelled_aspects(corpora: Corpora) -> list[Pair]:
    """Review sentences, each toward the known terms that it holds."""
    pools = (("dynasent_unlabelled/train", 12_000), ("cebab/train", 700))
    texts = [
        record["text"] for name, count in pools for record in sample(corpora.trainable(name), count)
    ]
    texts += sentences(corpora, "amazon_instruments/all", 7_000)
    uses = Counter(
        p.toward.lower()
        for p in pairs_of(restaurant_sentences(corpora) + written_sentences(corpora) * 3)
    )
    found = []
    for text in (text for text in texts if len(text) < 200):
        tokens = words(text)
        spans = [
            (a.start, b.end) for gap in (1, 0) for a, b in zip(tokens, tokens[gap:], strict=False)
        ]
        known = [text[a:b] for a, b in spans if uses[text[a:b].lower()] >= 3]
        own = [
            term for term in dict.fromkeys(known) if not any(term in t and term != t for t in known)
        ]
        found += [Pair(text, term, sure(1), 0) for term in sample(own, 2)]
    return sample(found, 15_000)


def unlabelled_stances(corpora: Corpora) -> list[Pair]:
    """Tweets toward a name that they hold, and labelled posts toward the other targets."""
    chance = random.Random(0)
    posts = stances(corpora)
    targets = sorted({pair.toward for pair in posts})
    found = [Pair(pair.text, chance.choice(targets), sure(1), 0) for pair in sample(posts, 1_200)]
    tweets = [record["text"] for record in corpora.trainable("tweets/train")]
    names = [re.findall(r"(?<=[a-z,] )[A-Z][a-z]+ [A-Z][a-z]+", text) for text in tweets]
    uses = Counter(name for each in names for name in each)
    named = [
        Pair(text, name, sure(1), 0)
        for text, each in zip(tweets, names, strict=True)
        for name in each[:1]
        if uses[name] >= 25
    ]
    return found + sample(named, 2_500)
