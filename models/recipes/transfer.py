"""The texts on which one model is taught by another."""

import random
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from valent import Model, load

from .corpora import GRADES, Corpora, Row, balanced, sample

_ANSWERS_PER_FILE = 10_000


def sentences(corpora: Corpora, name: str, count: int) -> list[str]:
    documents = (record["text"] for record in corpora.trainable(name))
    pieces = (s for text in documents for s in re.split(r"(?<=[.!?])\s+|(?:<br />)+|\n+", text))
    chosen = sample(list(dict.fromkeys(s for s in pieces if 12 <= len(s) <= 220)), count)
    return [sentence for sentence in chosen if corpora.may_train_on(sentence)]


def unlabelled(texts: Iterable[str]) -> list[Row]:
    return [Row(text, GRADES[2], weight=0) for text in dict.fromkeys(texts)]


def tweets(corpora: Corpora) -> list[Row]:
    return balanced(corpora.polarity("tweets/train"))


def hard_sentences(corpora: Corpora, weight: float = 1.0) -> list[Row]:
    return balanced(
        corpora.polarity("dynasent_r1/dev") + corpora.polarity("dynasent_r2/dev"), weight
    )


def social(corpora: Corpora) -> list[Row]:
    """Here and in `prose`, a row without a label has no weight."""
    texts = [r["text"] for r in corpora.trainable("goemotions/train") if "label" not in r]
    return [
        *tweets(corpora),
        *balanced(corpora.polarity("goemotions/train"), 0.8),
        *balanced(corpora.polarity("senti4sd/train")),
        *sample(corpora.polarity("cebab/train"), 4_000),
        *unlabelled(texts + [r["text"] for r in corpora.trainable("tweeteval_stance/train")]),
    ]


def prose(corpora: Corpora) -> list[Row]:
    phrases = [row for row in corpora.polarity("sst_phrases/train") if row.text.count(" ") >= 2]
    texts = [record["text"] for record in corpora.trainable("dynasent_unlabelled/train")]
    texts += [record["text"] for record in sample(corpora.trainable("subj/train"), 5_000)]
    texts += sentences(corpora, "imdb/train", 18_000) + sentences(
        corpora, "amazon_instruments/all", 15_000
    )
    return [
        *balanced(corpora.polarity("sst/train"), 1.3),
        *balanced(sample(phrases, 24_000)),
        *hard_sentences(corpora, 1.5),
        *unlabelled(texts),
    ]


def loader(folder: Path) -> Callable[[], Model]:
    return lambda: load(folder)


def answers(open_model: Callable[[], Model], texts: list[str], stem: Path) -> NDArray[np.float32]:
    """A model's probabilities, kept in files beside `stem` so that an interrupted run goes on."""
    model = cache(open_model)
    parts = []
    for first in range(0, len(texts), _ANSWERS_PER_FILE):
        path, partial = Path(f"{stem}-answers-{first}.npy"), stem.with_name("partial.npy")
        if not path.exists():
            np.save(partial, model().score(texts[first : first + _ANSWERS_PER_FILE]).probs)
            partial.replace(path)
        parts.append(np.load(path))
    return np.concatenate(parts)


def taught(rows: list[Row], answers: NDArray[np.float32], gold_share: float) -> list[Row]:
    """Blends each row's label with a teacher's probabilities, which need no class weights."""
    gold = np.array([row.target for row in rows]) * np.array([[row.weight] for row in rows])
    targets = gold_share * gold + (1 - gold_share) * answers
    totals = targets.sum(axis=1, keepdims=True)
    blends = zip(rows, (targets / totals).tolist(), totals.ravel().tolist(), strict=True)
    return [Row(row.text, tuple(target), weight) for row, target, weight in blends]


def from_transformer(rows: list[Row], stem: Path) -> list[Row]:
    return taught(rows, answers(load, [row.text for row in rows], stem), gold_share=0.3)


def reviews(corpora: Corpora) -> list[Row]:
    grades = {1: 0, 2: 0, 3: 0, 4: 1, 7: 3, 8: 4, 9: 4, 10: 4}
    return [Row(r["text"], GRADES[grades[r["stars"]]]) for r in corpora.trainable("imdb/train")]


def composed(corpora: Corpora, seed: int) -> list[Row]:
    """The model-labelled rows, alone and in combinations whose label follows from their parts."""
    chance = random.Random(seed)
    emoji = corpora.model_labelled("emoji")
    faces = [row for row in emoji if row.label != 1]
    rows = [row for row in corpora.model_labelled() if row not in emoji]
    plain = [row for row in rows if row.label == 1]
    opinions = [row for row in rows if row.label != 1]
    facts = corpora.model_labelled("facts")

    made = [Row("", GRADES[2])] * 20 + emoji + balanced(rows, 1.5)
    halved = chance.sample(rows, len(rows) // 2)
    made += [Row(r.text[:-1] if r.text.endswith(".") else r.text + ".", r.target) for r in halved]
    for face in emoji * 4 + faces * 6:
        words = chance.choice(facts).text.rstrip(".").split()[: chance.randint(2, 12)]
        made.append(Row(" ".join([*words, face.text * chance.choice((1, 1, 2, 3))]), face.target))
    for row in chance.sample(opinions, len(opinions) // 4):
        parts = [each.text for each in chance.sample(facts, chance.randint(1, 4))]
        parts.insert(chance.choice((0, len(parts), len(parts))), row.text)
        made.append(Row(" ".join(parts), row.target))
    for _ in range(250):
        made.append(
            Row(" ".join(row.text for row in chance.sample(plain, chance.randint(2, 4))), GRADES[2])
        )
    return made
