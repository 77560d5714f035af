"""Distils the teachers into MiniLM, in two rounds. The second also trains the other heads."""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import normalizers

from valent.features import words
from valent.labels import Labels
from valent.sources import TOKENIZER_FILES, find_folder
from valent.spans import Spans
from valent.texts import as_texts
from valent.tokenizer import Encoded, Tokenizer, read_spec
from valent.training.bodies import Body
from valent.training.network import Example, Goal, Network, Task, fit, shuffled_batches
from valent.transformer.encoder import cut_windows
from valent.transformer.native import NativeBackend
from valent.transformer.terms import encode_words

from . import targets, transfer
from .corpora import LABELS, Corpora, Row, sample
from .people import varied
from .targets import Marked, Pair
from .teacher import Teacher

BASE = "sentence-transformers/all-MiniLM-L6-v2"
EKMAN = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")
# Ids that BERT's vocabulary leaves unused: the task, and the marks around a target.
MARKERS = {"aspect": (1, 3, 4), "stance": (2, 3, 4)}
_MEANING = 96  # directions of the base model's sentence states, which the student keeps
TASKS = {
    **dict.fromkeys(("polarity", "aspect", "stance"), Task(3)),
    "emotion": Task(len(EKMAN)),
    "emotion-fine": Task(28, "multi_label"),
    "subjectivity": Task(2),
    "terms": Task(3, "tokens"),
    "opinions": Task(2, "tokens"),
    "meaning": Task(_MEANING, "values"),
}
_EPOCHS = 2
_BATCH, _REVIEW_BATCH = 80, 10

Lesson = tuple[str, list[Goal]]


def start() -> Body:
    """MiniLM with a token for every emoji, which starts as the mean of its name's tokens."""
    body, spec = Body.open(BASE), read_spec(find_folder(BASE, None, TOKENIZER_FILES))
    table, vocabulary, added = body.tensors["words"], spec["model"]["vocab"], []
    for char in map(chr, range(0x80, 0x20000)):
        if [word.kind for word in words(char)] == ["emoji"]:
            token = normalizers.BertNormalizer().normalize_str(char)
            if token and token not in vocabulary:
                vocabulary[token] = len(vocabulary)
                name = body.tokenizer.encode(unicodedata.name(char, "symbol")).ids[1:-1]
                added.append(table[name].sum(0) / len(name) ** 0.75)
    tensors = body.tensors | {"words": np.vstack([table, *added])}
    return body._replace(tensors=tensors, tokenizer=Tokenizer(spec, tidy_social=True), int8=True)


def first_round(corpora: Corpora, taught: list[Row], work: Path) -> None:
    body = start()
    network = Network(body.tensors, body.architecture, {"polarity": TASKS["polarity"]})
    reviews = sample(transfer.reviews(corpora), 6_000)
    batches = []
    for epoch in range(2):
        lessons = _polarity(taught + transfer.composed(corpora, epoch))
        batches += _batches(body, _examples(body, lessons), reviews[epoch::2], epoch)
    fit(network, batches, 2e-4, checkpoint=work / "first.pt")
    body._replace(tensors=network.tensors()).model(Labels(LABELS), [network.head("polarity")]).save(
        work / "first"
    )


def second_round(corpora: Corpora, teacher: Teacher, work: Path) -> tuple[Body, Network]:
    body = Body.open(work / "first")
    table = body.tensors["words"]
    table[1:5] = table[body.tokenizer.encode("aspect stance [ ]").ids[1:-1]]
    network = Network(body.tensors, body.architecture, TASKS)
    assert body.head
    network.set_head("polarity", body.head[1])

    every_epoch, in_turns = _text_lessons(corpora, teacher, work)
    aspects, stances = (
        _taught_pairs(teacher, task, pairs(corpora))
        for task, pairs in (
            ("aspect", targets.unlabelled_aspects),
            ("stance", targets.unlabelled_stances),
        )
    )
    restaurants, written = targets.restaurant_sentences(corpora), targets.written_sentences(corpora)
    reviews = sample(transfer.reviews(corpora), 1_200 * _EPOCHS)
    meaning = _Meaning([text for text, _ in sample(every_epoch + in_turns, 20_000)])
    batches = []
    for epoch in range(_EPOCHS):
        chance = random.Random(epoch)
        lessons = (
            every_epoch
            + in_turns[epoch :: _EPOCHS + 1]
            + _polarity(transfer.composed(corpora, epoch))
        )
        lessons = meaning.added_to([(varied(text, chance), goals) for text, goals in lessons])
        examples = [
            *_examples(body, lessons),
            *_toward(
                body,
                "aspect",
                targets.pairs_of(restaurants + written) * 2 + aspects[epoch % 2 :: 2],
            ),
            *_toward(body, "stance", targets.stances(corpora) + stances),
            *_tagged(body, restaurants + written * 2),
        ]
        batches += _batches(body, examples, reviews[epoch::_EPOCHS], epoch)
    fit(network, batches, 2e-4, checkpoint=work / "student.pt")
    return body._replace(tensors=network.tensors()), network


def second_teachers_rows(corpora: Corpora) -> dict[str, list[Row]]:
    unlabelled = [
        record["text"] for record in sample(corpora.trainable("dynasent_unlabelled/train"), 10_000)
    ]
    unlabelled += transfer.sentences(corpora, "amazon_instruments/all", 3_000)
    posts = [record["text"] for record in corpora.trainable("tweeteval_stance/train")]
    return {
        "tweets": transfer.tweets(corpora)
        + transfer.unlabelled(p.removesuffix(" #SemST") for p in posts),
        "prose": transfer.hard_sentences(corpora, 1.5) + transfer.unlabelled(unlabelled),
    }


def fine_emotions(corpora: Corpora) -> list[str]:
    return sorted(
        {label for record in corpora.records("goemotions/dev") for label in record["labels"]}
    )


def _text_lessons(
    corpora: Corpora, teacher: Teacher, work: Path
) -> tuple[list[Lesson], list[Lesson]]:
    """Those of every epoch, and those of which each epoch gets a share."""

    def remembered(rows: list[Row], topic: str) -> list[Row]:
        answers = transfer.answers(
            transfer.loader(work / "first"), [r.text for r in rows], work / f"first-{topic}"
        )
        return transfer.taught(rows, answers, gold_share=0.3)

    taught = [
        row
        for topic, rows in second_teachers_rows(corpora).items()
        for row in transfer.taught(rows, teacher.answers("polarity", rows, topic), gold_share=0.3)
    ]
    known = {row.text for row in taught}
    others = [row for row in transfer.prose(corpora) if row.text not in known]
    others = (
        sample(others, 60_000)
        + corpora.polarity("sst/train")
        + corpora.polarity("senti4sd/train") * 2
    )

    posts = corpora.trainable("goemotions/train")
    labelled = {row.text: row for row in transfer.social(corpora)}
    polarities = remembered(
        [labelled.get(r["text"]) or transfer.unlabelled([r["text"]])[0] for r in posts], "posts"
    )
    fine, uses = (
        fine_emotions(corpora),
        Counter(name for record in posts for name in record["ekman"]),
    )
    emotions = []
    for record, row in zip(posts, polarities, strict=True):
        shares = np.isin(EKMAN, record["ekman"]) * np.array(
            [(8_000 / uses[name]) ** 0.3 for name in EKMAN]
        )
        goals = [
            Goal("polarity", row.target, 0.7 * row.weight),
            Goal("emotion", shares / shares.sum(), 0.6 * shares.sum() / len(record["ekman"])),
            Goal("emotion-fine", np.isin(fine, record["labels"]), 0.5),
        ]
        emotions.append((record["text"], goals))
    return _polarity(taught) + emotions + _subjectivity(corpora), _polarity(
        remembered(others, "prose")
    )


def _subjectivity(corpora: Corpora) -> list[Lesson]:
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


class _Meaning:
    """What the base model knows of a text, so that later heads can read more than polarity."""

    def __init__(self, texts: list[str]) -> None:
        self._body = Body.open(BASE)._replace(int8=True)
        self._backend = self._body.encoder().backend
        states = self._states(texts)
        self._mean = states.mean(0)
        spreads, directions = np.linalg.eigh(np.cov(states.T))
        self._whitening = directions[:, -_MEANING:] / np.sqrt(spreads[-_MEANING:])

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


def _polarity(rows: Sequence[Row]) -> list[Lesson]:
    return [(row.text, [Goal("polarity", row.target, row.weight)]) for row in rows]


def _examples(body: Body, lessons: list[Lesson], longest: int = 96) -> list[Example]:
    ids = body.ids([text for text, _ in lessons], longest)
    return [Example(each, goals) for each, (_, goals) in zip(ids, lessons, strict=True)]


def _batches(
    body: Body, examples: list[Example], reviews: list[Row], seed: int
) -> list[list[Example]]:
    long = _examples(body, _polarity([Row(row.text, row.target, 0.4) for row in reviews]), 400)
    both = [*shuffled_batches(examples, _BATCH, seed), *shuffled_batches(long, _REVIEW_BATCH, seed)]
    return random.Random(seed).sample(both, len(both))


def _taught_pairs(teacher: Teacher, task: str, pairs: list[Pair]) -> list[Pair]:
    answers = teacher.answers(task, pairs, task).tolist()
    return [
        pair._replace(target=tuple(answer), weight=1)
        for pair, answer in zip(pairs, answers, strict=True)
    ]


def _toward(body: Body, task: str, pairs: list[Pair]) -> Iterator[Example]:
    texts = as_texts([pair.text for pair in pairs]).with_targets(
        as_texts([p.toward for p in pairs]), False
    )
    (ids, offsets), rows = cut_windows(body.tokenizer, texts, body.longest, MARKERS[task])
    for row, (first, end) in zip(rows, pairwise(offsets), strict=True):
        yield Example(
            ids[first:end].tolist(), [Goal(task, pairs[row].target, 1.3 * pairs[row].weight)]
        )


def _tagged(body: Body, sentences: list[Marked]) -> Iterator[Example]:
    found = Spans.of_words(as_texts([each.text for each in sentences]), 1)
    (ids, offsets), first_tokens = encode_words(body.tokenizer, found)
    terms, opinions = np.full((2, len(ids) + 1), -1)
    for row, start, end, token in zip(found.row, found.start, found.end, first_tokens, strict=True):
        marked = sentences[row]
        terms[token] = next((1 + (start > a) for a, b in marked.terms if a < end and start < b), 0)
        if marked.opinions is not None:
            opinions[token] = any(a < end and start < b for a, b in marked.opinions)
    for first, end in pairwise(offsets):
        goals = [Goal("terms", terms[first:end], 0.3), Goal("opinions", opinions[first:end], 0.3)]
        yield Example(ids[first:end].tolist(), goals)
