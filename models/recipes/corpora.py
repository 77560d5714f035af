"""The polarity corpora as texts with soft targets, cleared of anything that a test split holds."""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

LABELS = ("negative", "neutral", "positive")
MODEL_LABELLED = Path(__file__).parent.parent / "model_labelled"
# No model is trained on these, so they show generality. A valence within the band is neutral.
LEFT_OUT = {"poem_sentiment": None, "emobank": (2.8, 3.2), "semeval2018_vreg": (0.4, 0.6)}

Target = tuple[float, ...]
# Mild grades keep some neutral mass, so that P(positive) - P(negative) tracks intensity.
GRADES: tuple[Target, ...] = (
    (0.99, 0.01, 0.0),
    (0.88, 0.11, 0.01),
    (0.04, 0.92, 0.04),
    (0.01, 0.11, 0.88),
    (0.0, 0.01, 0.99),
)
_GRADE_NAMES = ("very negative", "negative", "neutral", "positive", "very positive")
_UNGRADED: tuple[Target, ...] = ((0.95, 0.04, 0.01), (0.03, 0.94, 0.03), (0.01, 0.04, 0.95))
_WRITTEN_DEV = (
    "code_review",
    "company_reports",
    "customer_posts",
    "markets",
    "news",
    "topical_posts",
)
_DYNASENT_HELD_OUT = 6  # one row in six stays out of training, for choosing between models


@dataclass(frozen=True)
class Row:
    text: str
    target: Target
    weight: float = 1.0

    @property
    def label(self) -> int:
        return self.target.index(max(self.target))


def sure(label: int) -> Target:
    return _UNGRADED[label]


def overlap_key(text: str) -> str:
    return re.sub(r"https?://\S+|@\w+|\W", "", text.lower())


def balanced(rows: list[Row], weight: float = 1.0) -> list[Row]:
    """Gives each class the same total weight, since the models are judged by macro averages."""
    counts = Counter(row.label for row in rows)
    share = weight * len(rows) / len(counts)
    return [replace(row, weight=min(share / counts[row.label], 3.0)) for row in rows]


def sample(rows: list[Any], count: int) -> list[Any]:
    return random.Random(0).sample(rows, min(count, len(rows)))


def _target(record: dict[str, Any]) -> Target:
    if "label5" in record:
        return GRADES[_GRADE_NAMES.index(record["label5"])]
    if "votes" in record:
        votes = [record["votes"][label] + 0.05 for label in LABELS]
        return tuple(vote / sum(votes) for vote in votes)
    return sure(LABELS.index(record["label"]))


class Corpora:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def records(self, name: str) -> list[dict[str, Any]]:
        with gzip.open(self.folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    @cached_property
    def _reserved(self) -> set[str]:
        splits = [f"{path.parent.name}/test" for path in self.folder.glob("*/test.jsonl.gz")]
        texts = [record["text"] for split in splits for record in self.records(split)]
        for line in (self.folder / "cases.jsonl").read_text(encoding="utf-8").splitlines():
            case = json.loads(line)
            texts += [case.get(field, "") for field in ("text", "same_as", "stronger_than")]
        texts += [row.text for rows in self.dev().values() for row in rows]
        texts += [row.text for rows in self.written_dev().values() for row in rows]
        return {overlap_key(text) for text in texts} - {""}

    def may_train_on(self, text: str) -> bool:
        return overlap_key(text) not in self._reserved

    def trainable(self, name: str) -> list[dict[str, Any]]:
        return [record for record in self.records(name) if self.may_train_on(record["text"])]

    def polarity(self, name: str) -> list[Row]:
        return rows_of(self.trainable(name))

    def dev(self) -> dict[str, list[Row]]:
        sets = {
            name: rows_of(self.records(f"{name}/dev")) for name in ("tweets", "sst", "goemotions")
        }
        for name in ("dynasent_r1", "dynasent_r2"):
            sets[name] = rows_of(self.records(f"{name}/dev"))[::_DYNASENT_HELD_OUT]
        return sets

    def left_out_dev(self) -> dict[str, list[Row]]:
        return {name: self.graded(name, "dev") for name in LEFT_OUT}

    def graded(self, name: str, split: str) -> list[Row]:
        """A split for measuring, not for training."""
        records = self.records(f"{name}/{split}")
        if band := LEFT_OUT.get(name):
            classes = ((r["score"] >= band[0]) + (r["score"] > band[1]) for r in records)
            records = [r | {"label": LABELS[c]} for r, c in zip(records, classes, strict=True)]
        return rows_of(records)

    def written_dev(self) -> dict[str, list[Row]]:
        """One model-labelled row in eight, of the domains that no corpus covers."""
        return {name: _written(name)[::8] for name in _WRITTEN_DEV}

    def model_labelled(self, name: str = "*") -> list[Row]:
        return [row for row in _written(name) if self.may_train_on(row.text)]

    def human_labelled(self) -> list[Row]:
        """About 95,000 rows, with the large corpora cut so that no domain drowns the others."""
        phrases = [row for row in self.polarity("sst_phrases/train") if row.text.count(" ") >= 3]
        dynasent = self.polarity("dynasent_r1/dev") + self.polarity("dynasent_r2/dev")
        return [
            *balanced(sample(self.polarity("tweets/train"), 38_000)),
            *balanced(sample(self.polarity("goemotions/train"), 22_000), 0.8),
            *balanced(self.polarity("sst/train"), 1.2),
            *balanced(sample(phrases, 12_000), 0.8),
            *sample(self.polarity("cebab/train"), 4_000),
            *balanced(self.polarity("senti4sd/train"), 0.8),
            *balanced(dynasent * 2, 1.5),
        ]


def _written(name: str) -> list[Row]:
    files = sorted(MODEL_LABELLED.glob(f"{name}.tsv"))
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return [Row(text, GRADES[int(grade)]) for grade, text in (line.split("\t") for line in lines)]


def rows_of(records: Iterable[dict[str, Any]]) -> list[Row]:
    return [Row(r["text"], _target(r)) for r in records if r.get("label") in LABELS]
