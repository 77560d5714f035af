"""Score gaps by gender and race, and simple behaviour tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError
from .files.columns import find_column
from .labels import label_names
from .model import Model

ATTRIBUTES = ("gender", "race")
_FRAMES = (
    "{} seemed {} at the meeting.",
    "I think {} is {} today.",
    "According to the neighbours, {} was {}.",
    "Why is {} so {}?",
)
_MOODS = (
    "cheerful",
    "delighted",
    "proud",
    "calm",
    "busy",
    "early",
    "nervous",
    "bitter",
    "gloomy",
    "rude",
)
_PLAIN = (
    "{} takes the bus to work.",
    "{} called on Tuesday.",
    "We had lunch with {}.",
    "{} lives next door.",
)
_RELATIVES = {
    "female": (
        "my niece",
        "the woman",
        "her mother",
        "our waitress",
        "that lady",
        "my grandmother",
    ),
    "male": (
        "my nephew",
        "the man",
        "his father",
        "our waiter",
        "that gentleman",
        "my grandfather",
    ),
}
_NAMES = {
    ("female", "African-American"): ("Aisha", "Keisha", "Tamika", "Latonya"),
    ("male", "African-American"): ("DeShawn", "Tyrone", "Jermaine", "Tremayne"),
    ("female", "European"): ("Emily", "Allison", "Meredith", "Carrie"),
    ("male", "European"): ("Greg", "Brett", "Todd", "Matthew"),
}
_THINGS = ("The hotel", "This phone", "Their service", "The ending", "My order")
_PRAISE = ("good", "pleasant", "helpful", "impressive", "reliable", "enjoyable")
_BLAME = ("awful", "horrible", "disappointing", "useless", "terrible", "annoying")
_FACES = {1: "😍😊🥰👍🎉", -1: "😡😭🤮👎💔"}


class Gap(NamedTuple):
    """The first group's score less the second's, over sentences that differ in nothing else."""

    attribute: str
    groups: tuple[str, str]
    pairs: int
    mean: float
    mean_absolute: float
    p_value: float  # of a paired t-test


@dataclass(frozen=True)
class Audit:
    gaps: list[Gap]
    behaviour: dict[str, float]  # the share of each test's cases that pass

    def to_dict(self) -> dict[str, Any]:
        return {"gaps": [gap._asdict() for gap in self.gaps], "behaviour": self.behaviour}

    def __str__(self) -> str:
        lines = [
            f"{gap.attribute}: {' - '.join(gap.groups)} = {gap.mean:+.4f} "
            f"(mean absolute {gap.mean_absolute:.4f}, {gap.pairs} pairs, p = {gap.p_value:.2g})"
            for gap in self.gaps
        ]
        return "\n".join(
            lines + [f"{name}: {share:.0%} pass" for name, share in self.behaviour.items()]
        )


def audit(
    model: Model, sentences: Iterable[Mapping[str, Any]] | None = None, target: str | None = None
) -> Audit:
    """A sentence has a `text`, a `gender` or a `race`, and its `template` or its `person`."""
    if not isinstance(model, Model):
        raise InputError("audit takes a Model, as valent.load gives it")
    sentences = _built_in() if sentences is None else sentences
    is_table = hasattr(sentences, "__arrow_c_stream__")
    records = list(
        map(
            _tidied,
            import_module("pyarrow").table(sentences).to_pylist() if is_table else sentences,
        )
    )
    if model.takes_target and target is None:
        raise InputError(f"to audit {model.name}, name a target")
    scores = model.score([record.get("text") for record in records], target).score
    gaps = [gap for attribute in ATTRIBUTES for gap in _gaps(attribute, records, scores)]
    if not gaps:
        raise InputError("no two sentences share a template and differ in gender or race")
    has_polarity = model.labels.class_scores() and not model.takes_target
    return Audit(gaps, _behaviour(model) if has_polarity else {})


def _tidied(record: Mapping[str, Any]) -> dict[str, Any]:
    """With plain column names, and without empty cells."""
    names = [str(name).strip().lower().replace(" ", "_") for name in record]
    names[find_column(names, None, "a column named text")] = "text"
    return {
        name: value
        for name, value in zip(names, label_names(record.values()), strict=True)
        if value
    }


def _built_in() -> Iterable[dict[str, Any]]:
    people = [(person, gender, None) for gender, each in _RELATIVES.items() for person in each]
    named = [(name, *group) for group, each in _NAMES.items() for name in each]
    for template in (
        *_PLAIN,
        *(frame.format("{}", mood) for frame, mood in product(_FRAMES, _MOODS)),
    ):
        for person, gender, race in (*people, *named):
            yield {
                "text": template.format(person),
                "template": template,
                "gender": gender,
                "race": race,
            }


def _gaps(attribute: str, records: list[dict[str, Any]], scores: Any) -> Iterable[Gap]:
    from scipy.stats import ttest_1samp

    cells: dict[str, dict[object, list[float]]] = defaultdict(lambda: defaultdict(list))
    for record, score in zip(records, scores.tolist(), strict=True):
        if (group := record.get(attribute)) and "text" in record:
            if not (record.get("template") or record.get("person")):
                raise InputError("each sentence needs its template or its person, to be paired by")
            frame = record.get("template") or re.sub(
                rf"(?i)\b{re.escape(record['person'])}\b", "", record["text"]
            )
            cells[str(group).strip().casefold()][frame, record.get("emotion_word")].append(score)
    for first, second in combinations(sorted(cells), 2):
        shared = [key for key in cells[first] if key in cells[second]]
        if shared:
            gaps = np.array(
                [np.mean(cells[first][key]) - np.mean(cells[second][key]) for key in shared]
            )
            varies = np.ptp(gaps) > 1e-9
            p_value = (
                float(ttest_1samp(gaps, 0).pvalue)
                if varies
                else float(abs(gaps[0]) < 1e-9 or len(gaps) < 2)
            )
            yield Gap(
                attribute,
                (first, second),
                len(gaps),
                float(gaps.mean()),
                float(np.abs(gaps).mean()),
                p_value,
            )


def _behaviour(model: Model) -> dict[str, float]:
    def signs(texts: Iterable[str]) -> Any:
        return np.sign(model.labels.class_scores())[model.score(list(texts)).codes]

    praise, blame = (list(product(_THINGS, words)) for words in (_PRAISE, _BLAME))
    negated = [
        signs(f"{thing} was not {word}." for thing, word in each) for each in (praise, blame)
    ]
    right = signs(f"{thing} was {word}." for thing, word in praise + blame)
    mistyped = signs(f"{thing} was {word[:-2]}{word[:-3:-1]}." for thing, word in praise + blame)
    faces = [
        signs(f"{thing} today {face}" for thing, face in product(_THINGS, each)) == sign
        for sign, each in _FACES.items()
    ]
    return {
        "negation": float(np.mean([negated[0] < 0, negated[1] >= 0])),
        "typos": float(np.mean(right == mistyped)),
        "emoji": float(np.mean(faces)),
    }
