"""Fine-tunes the teachers whose answers the bundled transformer learns.

In the first round roberta-base sees every corpus and answers for social text, and roberta-large
sees a few thousand hard sentences and answers for prose. In the second, one roberta-large learns
polarity, aspects and stance.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from valent.labels import Labels
from valent.training.bodies import Body
from valent.training.network import Example, Goal, Network, Task, fit, shuffled_batches
from valent.transformer.encoder import Encoder
from valent.transformer.model import TransformerModel
from valent.transformer.projection import Projection

from . import targets, transfer
from .corpora import LABELS, Corpora, Row, balanced, rows_of, sample
from .targets import Pair

BASE = "FacebookAI/roberta-base"
LARGE = "FacebookAI/roberta-large"

Lessons = dict[str, Sequence[Row | Pair]]  # by task


class Teacher:
    """Trained when it is first asked something that it has not answered before."""

    def __init__(
        self, name: str, frozen: int, lessons: Callable[[], Lessons], stem: Path, rate: float = 4e-5
    ) -> None:
        self.name, self.frozen, self.lessons, self.stem, self.rate = (
            name,
            frozen,
            lessons,
            stem,
            rate,
        )
        self.trained = cache(self._train)

    def answers(self, task: str, rows: Sequence[Row | Pair], topic: str) -> NDArray[np.float32]:
        def model() -> TransformerModel:
            encoder, network = self.trained()
            return TransformerModel(encoder, Projection([network.head(task)]), Labels(LABELS))

        return transfer.answers(
            model, [_spelled(row) for row in rows], Path(f"{self.stem}-{topic}")
        )

    def _train(self) -> tuple[Encoder, Network]:
        body, lessons = Body.open(self.name), self.lessons()
        network = Network(
            body.tensors, body.architecture, dict.fromkeys(lessons, Task(len(LABELS)))
        )
        network.freeze(self.frozen)
        examples = [
            Example(ids, [Goal(task, row.target, row.weight)])
            for task, rows in lessons.items()
            for ids, row in zip(body.ids(map(_spelled, rows), 96), rows, strict=True)
        ]
        batches = list(shuffled_batches(examples, 48, seed=1))
        fit(network, batches, self.rate, checkpoint=self.stem.with_suffix(".pt"))
        return body._replace(tensors=network.tensors(), int8=True).encoder(), network


def _spelled(row: Row | Pair) -> str:
    text = " ".join(re.sub(r"https?://\S+|@\w+", " ", row.text).replace("’", "'").split())[:600]
    if isinstance(row, Row):
        return text
    return f"{row.toward}</s></s>" + text.replace(row.toward, f"* {row.toward} *")


def social(corpora: Corpora, work: Path) -> Teacher:
    def lessons() -> Lessons:
        return {"polarity": corpora.human_labelled() + balanced(corpora.model_labelled(), 1.3) * 2}

    return Teacher(BASE, 3, lessons, work / "social")


def prose(corpora: Corpora, work: Path) -> Teacher:
    def lessons() -> Lessons:
        films = balanced(sample(corpora.polarity("sst/train"), 6_000))
        return {"polarity": transfer.hard_sentences(corpora) * 2 + corpora.model_labelled() + films}

    return Teacher(LARGE, 10, lessons, work / "prose", 3e-5)


def second(corpora: Corpora, work: Path) -> Teacher:
    def lessons() -> Lessons:
        # Tweets about named topics, where fact and opinion lie closest.
        topical = rows_of(r for r in corpora.trainable("tweets/train") if r["subset"][:4] == "2016")
        tweets = [
            row
            for label, count in enumerate((4_600, 7_000, 4_600))
            for row in sample([row for row in topical if row.label == label], count)
        ]
        return {
            "polarity": [
                *balanced(tweets),
                *transfer.hard_sentences(corpora),
                *(row for row in corpora.model_labelled() if len(row.text) > 8),
                *balanced(sample(corpora.polarity("sst/train"), 1_500)),
                *balanced(sample(corpora.polarity("goemotions/train"), 2_000), 0.8),
            ],
            "aspect": [
                *sample(targets.pairs_of(targets.restaurant_sentences(corpora)), 3_500),
                *targets.pairs_of(targets.written_sentences(corpora)),
            ],
            "stance": targets.stances(corpora),
        }

    return Teacher(LARGE, 12, lessons, work / "second", 5e-5)
