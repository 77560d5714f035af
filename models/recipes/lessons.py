"""What the student is taught about plain texts: each with its goals."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from valent.tokenizer import Encoded
from valent.training.bodies import Body
from valent.training.network import Goal
from valent.transformer.native import NativeBackend

from . import transfer, variations
from .corpora import Corpora, Row, balanced, sample
from .teacher import Teacher

EKMAN = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")
MEANING = 96  # directions of the base model's sentence states, which the student keeps

Lesson = tuple[str, list[Goal]]


def polarity(rows: Sequence[Row]) -> list[Lesson]:
    return [(row.text, [Goal("polarity", row.target, row.weight)]) for row in rows]


def from_teacher(
    teacher: Teacher, rows: list[Row], topic: str, gold_share: float = 0.3
) -> list[Row]:
    return transfer.taught(rows, teacher.answers("polarity", rows, topic), gold_share)


def remembered(rows: list[Row], topic: str, work: Path) -> list[Row]:
    """Taught by the first round's student."""
    answers = transfer.answers(
        transfer.loader(work / "first"), [r.text for r in rows], work / f"first-{topic}"
    )
    return transfer.taught(rows, answers, gold_share=0.3)


def tweets_and_sentences(corpora: Corpora, teacher: Teacher) -> list[Row]:
    unlabelled = [
        record["text"] for record in sample(corpora.trainable("dynasent_unlabelled/train"), 10_000)
    ]
    unlabelled += transfer.sentences(corpora, "amazon_instruments/all", 3_000)
    posts = [
        record["text"].removesuffix(" #SemST")
        for record in corpora.trainable("tweeteval_stance/train")
    ]
    return from_teacher(
        teacher, transfer.tweets(corpora) + transfer.unlabelled(posts), "tweets"
    ) + from_teacher(
        teacher, transfer.hard_sentences(corpora, 1.5) + transfer.unlabelled(unlabelled), "prose"
    )


def other_prose(corpora: Corpora, taught: list[Row], work: Path) -> list[Row]:
    known = {row.text for row in taught}
    others = sample([row for row in transfer.prose(corpora) if row.text not in known], 60_000)
    others += corpora.polarity("sst/train") + corpora.polarity("senti4sd/train") * 2
    return remembered(others, "prose", work)


def further_text(
    corpora: Corpora, teacher: Teacher, base: Body, vocabulary: dict[str, int]
) -> list[Row]:
    """Words and subjects that the labelled corpora seldom touch."""
    tweets = [row.text for row in transfer.tweets(corpora)]
    posts = [row.text for row in reddit(corpora)]
    made = variations.with_rare_words(tweets + posts, base, vocabulary) + variations.fragments(
        tweets, 16_000
    )
    written = [
        row
        for name in ("public_affairs", "topical_posts", "everyday_posts")
        for row in corpora.model_labelled(name)
    ]
    films = balanced(corpora.polarity("sst/train"), 1.3) + transfer.unlabelled(
        transfer.sentences(corpora, "imdb/train", 9_000)
    )
    return [
        *from_teacher(
            teacher, transfer.unlabelled(filter(corpora.may_train_on, made)), "variations"
        ),
        *from_teacher(teacher, written, "written") * 2,
        *from_teacher(teacher, films, "films"),
    ]


def reddit(corpora: Corpora) -> list[Row]:
    """A row for each of GoEmotions' posts."""
    labelled = {row.text: row for row in transfer.social(corpora)}
    posts = corpora.trainable("goemotions/train")
    return [labelled.get(r["text"]) or transfer.unlabelled([r["text"]])[0] for r in posts]


def emotions(corpora: Corpora, polarities: list[Row], weight: float = 1.0) -> list[Lesson]:
    posts, fine = corpora.trainable("goemotions/train"), fine_emotions(corpora)
    uses = Counter(name for record in posts for name in record["ekman"])
    rarity = np.array([(8_000 / uses[name]) ** 0.3 for name in EKMAN])
    lessons = []
    for record, row in zip(posts, polarities, strict=True):
        shares = np.isin(EKMAN, record["ekman"]) * rarity
        goals = [
            Goal("polarity", row.target, 0.7 * row.weight),
            Goal(
                "emotion", shares / shares.sum(), 0.6 * weight * shares.sum() / len(record["ekman"])
            ),
            Goal("emotion-fine", np.isin(fine, record["labels"]), 0.5 * weight),
        ]
        lessons.append((record["text"], goals))
    return lessons


def fine_emotions(corpora: Corpora) -> list[str]:
    return sorted(
        {label for record in corpora.records("goemotions/dev") for label in record["labels"]}
    )


def subjectivity(corpora: Corpora) -> list[Lesson]:
    """The corpus is all about films, so statements and opinions from elsewhere are added."""
    written = corpora.model_labelled
    facts = written("facts") + written("company_reports") + written("news")
    facts += [row for row in written("developer") + written("support") if row.label == 1]
    opinions = written("customer_posts") + written("informal") + written("topical_posts")
    opinions += sample(corpora.polarity("cebab/train"), 700)
    pairs = [(r["text"], r["label"] == "subjective") for r in corpora.trainable("subj/train")]
    pairs += [(row.text, False) for row in facts] + [
        (row.text, True) for row in opinions if row.label != 1
    ]
    return [
        (text, [Goal("subjectivity", (0.02, 0.98) if opines else (0.98, 0.02))])
        for text, opines in pairs
    ]


class Meaning:
    """What the base model knows of a text, so that later heads can read more than polarity."""

    def __init__(self, base: Body, texts: list[str]) -> None:
        self._body = base._replace(int8=True)
        self._backend = self._body.encoder().backend
        states = self._states(texts)
        self._mean = states.mean(0)
        spreads, directions = np.linalg.eigh(np.cov(states.T))
        self._whitening = directions[:, -MEANING:] / np.sqrt(spreads[-MEANING:])

    def added_to(self, lessons: list[Lesson]) -> list[Lesson]:
        values = (self._states([text for text, _ in lessons]) - self._mean) @ self._whitening
        return [
            (text, [*goals, Goal("meaning", each, 0.004)])
            for (text, goals), each in zip(lessons, values.astype(np.float32), strict=True)
        ]

    def _states(self, texts: list[str]) -> NDArray[Any]:
        assert isinstance(self._backend, NativeBackend)
        means = []
        for first in range(0, len(texts), 1000):
            ids, offsets = self._body.tokenizer.encode(
                [text[:400] for text in texts[first : first + 1000]]
            )
            states = self._backend.token_states(Encoded(ids, offsets))
            means.append(np.add.reduceat(states, offsets[:-1]) / np.diff(offsets)[:, None])
        return np.concatenate(means)
