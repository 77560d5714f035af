"""Distils the teachers into MiniLM, with the tasks of the encoder's other heads in the mix."""

import random
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from tokenizers import normalizers

from valent.features import words
from valent.sources import TOKENIZER_FILES, find_folder
from valent.tokenizer import Tokenizer, read_spec

from . import transfer
from .corpora import Corpora, Row, sample
from .fitting import Example, Network, fit, shuffled_batches

BASE = "sentence-transformers/all-MiniLM-L6-v2"
CLASSES = {"polarity": 3, "emotion": 28, "subjectivity": 2, "aspect": 3, "stance": 3}
EPOCHS = 2
_RATE = 2e-4
_BATCH = 96
_REVIEWS_PER_EPOCH, _REVIEW_BATCH = 3_000, 12


def start() -> tuple[Network, Tokenizer]:
    """MiniLM with a token for every emoji, which starts as the mean of its name's tokens."""
    spec = read_spec(find_folder(BASE, None, TOKENIZER_FILES))
    plain, vocabulary = Tokenizer(spec), spec["model"]["vocab"]
    network = Network(BASE, CLASSES)
    table = network.encoder.embeddings.word_embeddings.weight.detach()
    added = []
    for char in map(chr, range(0x80, 0x20000)):
        if [word.kind for word in words(char)] == ["emoji"]:
            token = normalizers.BertNormalizer().normalize_str(char)
            if token and token not in vocabulary:
                vocabulary[token] = len(vocabulary)
                name = plain.encode(unicodedata.name(char, "symbol")).ids[1:-1]
                added.append(table[name.tolist()].sum(0) / len(name) ** 0.75)
    grown = torch.cat([table, torch.stack(added)])
    network.encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(grown, freeze=False))  # type: ignore[no-untyped-call]
    return network, Tokenizer(spec, tidy_social=True)


def _ids(tokenizer: Tokenizer, texts: Sequence[str], longest: int = 96) -> list[list[int]]:
    ids, offsets = tokenizer.encode(texts)
    rows = (ids[first:end].tolist() for first, end in pairwise(offsets))
    # An overlong text keeps its opening and its close, where the verdict usually stands.
    return [
        row if len(row) <= longest else row[: longest // 2] + row[-longest // 2 :] for row in rows
    ]


def _examples(tokenizer: Tokenizer, rows: list[Row], longest: int = 96) -> list[Example]:
    ids = _ids(tokenizer, [row.text for row in rows], longest)
    return [Example(each, row.target, row.weight) for each, row in zip(ids, rows, strict=True)]


def _other_tasks(corpora: Corpora, tokenizer: Tokenizer, epoch: int) -> list[Example]:
    examples = []
    sources = {
        "emotion": ("goemotions/train", "labels", None, EPOCHS, 0.25),
        "subjectivity": ("subj/train", "label", None, EPOCHS, 0.5),
        "aspect": ("mams_term/train", "label", "aspect", 2, 0.6),
        "stance": ("tweeteval_stance/train", "label", "target", 1, 0.6),
    }
    for task, (name, field, target, parts, weight) in sources.items():
        records = corpora.trainable(name)
        label_sets = [set(r[field]) if field == "labels" else {r[field]} for r in records]
        classes = sorted(set().union(*label_sets))
        texts = _ids(tokenizer, [record["text"] for record in records])
        targets = _ids(tokenizer, [record[target] if target else "" for record in records])
        for row in range(epoch % parts, len(records), parts):
            ids = texts[row] + (targets[row][1:] if target else [])
            wanted = [float(label in label_sets[row]) for label in classes]
            examples.append(Example(ids, wanted, weight, task, len(texts[row]) if target else None))
    return examples


def train(corpora: Corpora, taught: list[Row], work: Path) -> tuple[Network, Tokenizer]:
    network, tokenizer = start()
    short = _examples(tokenizer, taught)
    reviews = sample(transfer.reviews(corpora), EPOCHS * _REVIEWS_PER_EPOCH)

    batches = []
    for epoch in range(EPOCHS):
        mix = (
            short
            + _examples(tokenizer, transfer.composed(corpora, epoch))
            + _other_tasks(corpora, tokenizer, epoch)
        )
        long = _examples(
            tokenizer, [Row(r.text, r.target, 0.4) for r in reviews[epoch::EPOCHS]], 400
        )
        both = [
            *shuffled_batches(mix, _BATCH, epoch),
            *shuffled_batches(long, _REVIEW_BATCH, epoch),
        ]
        batches += random.Random(epoch).sample(both, len(both))
    optimizer = network.optimizer(head_boost=5)
    fit(
        network,
        optimizer,
        batches,
        lambda progress: _RATE * min(progress / 0.03, 1 - progress),
        work / "student.pt",
    )
    return network, tokenizer
