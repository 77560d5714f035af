"""Distils the teachers into MiniLM, in three rounds. The last two also train the other heads."""

import random
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import normalizers

from valent.features import words
from valent.labels import Labels
from valent.sources import TOKENIZER_FILES, find_folder
from valent.spans import Spans
from valent.texts import as_texts
from valent.tokenizer import Tokenizer, read_spec
from valent.training.bodies import Body
from valent.training.network import Example, Goal, Network, Task, fit, shuffled_batches
from valent.transformer.encoder import cut_windows
from valent.transformer.terms import encode_words

from . import lessons, targets, transfer
from .corpora import LABELS, Corpora, Row, sample
from .lessons import EKMAN, MEANING, Lesson
from .people import varied
from .targets import Marked, Pair
from .teacher import Teacher

BASE = "sentence-transformers/all-MiniLM-L6-v2"
# Ids that BERT's vocabulary leaves unused: the task, and the marks around a target.
MARKERS = {"aspect": (1, 3, 4), "stance": (2, 3, 4)}
TASKS = {
    **dict.fromkeys(("polarity", "aspect", "stance"), Task(3)),
    "emotion": Task(len(EKMAN)),
    "emotion-fine": Task(28, "multi_label"),
    "subjectivity": Task(2),
    "terms": Task(3, "tokens"),
    "opinions": Task(2, "tokens"),
    "meaning": Task(MEANING, "values"),
}
_BATCH, _REVIEW_BATCH = 80, 10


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
        texts = lessons.polarity(taught + transfer.composed(corpora, epoch))
        batches += _batches(body, _examples(body, texts), reviews[epoch::2], epoch)
    fit(network, batches, 2e-4, checkpoint=work / "first.pt")
    body._replace(tensors=network.tensors()).model(Labels(LABELS), [network.head("polarity")]).save(
        work / "first"
    )


def later_rounds(corpora: Corpora, teacher: Teacher, work: Path) -> tuple[Body, Network]:
    body = Body.open(work / "first")
    table = body.tensors["words"]
    table[1:5] = table[body.tokenizer.encode("aspect stance [ ]").ids[1:-1]]
    network = Network(body.tensors, body.architecture, TASKS)
    assert body.head
    network.set_head("polarity", body.head[1])

    taught = lessons.tweets_and_sentences(corpora, teacher)
    prose = lessons.polarity(lessons.other_prose(corpora, taught, work))
    posts, subjectivity = lessons.reddit(corpora), lessons.subjectivity(corpora)
    emotions = lessons.emotions(corpora, lessons.remembered(posts, "posts", work))
    every_epoch = lessons.polarity(taught) + emotions + subjectivity
    base = Body.open(BASE)
    meaning = lessons.Meaning(base, [text for text, _ in sample(every_epoch + prose, 20_000)])
    reviews = sample(transfer.reviews(corpora), 7_800)

    def batches(
        epoch: int, texts: list[Lesson], pair_share: float, long: list[Row]
    ) -> list[list[Example]]:
        chance = random.Random(epoch)
        texts = texts + lessons.polarity(transfer.composed(corpora, epoch))
        texts = meaning.added_to([(varied(text, chance), goals) for text, goals in texts])
        pairs = _pairs_and_tags(body, corpora, teacher, epoch)
        pairs = chance.sample(pairs, round(pair_share * len(pairs)))
        return _batches(body, _examples(body, texts) + pairs, long, epoch)

    second = [
        batch
        for epoch in range(2)
        for batch in batches(epoch, every_epoch + prose[epoch::3], 1, reviews[epoch:2_400:2])
    ]
    fit(network, second, 2e-4, checkpoint=work / "student.pt")

    # The other heads only rehearse here, since they would soon learn their labels by heart.
    vocabulary = read_spec(find_folder(BASE, None, TOKENIZER_FILES))["model"]["vocab"]
    further = lessons.polarity(lessons.further_text(corpora, teacher, base, vocabulary))
    further += lessons.emotions(corpora, lessons.from_teacher(teacher, posts, "posts", 0.5), 0.5)
    third = []
    for turn in range(3):
        texts = lessons.polarity(taught) + prose[turn::4] + subjectivity[turn::3]
        texts += [lesson for number, lesson in enumerate(further) if number % 3 != turn]
        third += batches(2 + turn, texts, 0.35, reviews[2_400 + turn :: 3])
    before = {name: weights.clone() for name, weights in network.state_dict().items()}
    fit(network, third, 1.5e-4, checkpoint=work / "third.pt")
    # On dev splits, the mean of the two rounds does better than either on tweets.
    network.load_state_dict(
        {name: (before[name] + after) / 2 for name, after in network.state_dict().items()}
    )
    return body._replace(tensors=network.tensors()), network


def _pairs_and_tags(body: Body, corpora: Corpora, teacher: Teacher, epoch: int) -> list[Example]:
    aspects = _taught_pairs(teacher, "aspect", targets.unlabelled_aspects(corpora))
    stances = _taught_pairs(teacher, "stance", targets.unlabelled_stances(corpora))
    restaurants, written = targets.restaurant_sentences(corpora), targets.written_sentences(corpora)
    return [
        *_toward(
            body, "aspect", targets.pairs_of(restaurants + written) * 2 + aspects[epoch % 2 :: 2]
        ),
        *_toward(body, "stance", targets.stances(corpora) + stances),
        *_tagged(body, restaurants + written * 2),
    ]


def _examples(body: Body, texts: list[Lesson], longest: int = 96) -> list[Example]:
    ids = body.ids([text for text, _ in texts], longest)
    return [Example(each, goals) for each, (_, goals) in zip(ids, texts, strict=True)]


def _batches(
    body: Body, examples: list[Example], reviews: list[Row], seed: int
) -> list[list[Example]]:
    long = _examples(
        body, lessons.polarity([Row(row.text, row.target, 0.4) for row in reviews]), 400
    )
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
