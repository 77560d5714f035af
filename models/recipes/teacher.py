"""Fine-tunes the two teachers whose answers the bundled transformer learns.

roberta-base sees every corpus, and answers for social text, where labels are plentiful.
roberta-large sees a few thousand hard sentences, and answers for reviews and other prose.
"""

import re
from pathlib import Path

import torch
from transformers import AutoTokenizer

from .corpora import LABELS, Corpora, Row, balanced, sample
from .fitting import Example, Network, fit, shuffled_batches

BASE = "FacebookAI/roberta-base"
LARGE = "FacebookAI/roberta-large"  # has the same tokenizer


def teacher_text(text: str) -> str:
    return " ".join(re.sub(r"https?://\S+|@\w+", " ", text).replace("’", "'").split())


def _batches(rows: list[Row], size: int, seed: int) -> list[list[Example]]:
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    ids = tokenizer(
        [teacher_text(row.text) for row in rows], truncation=True, max_length=96
    ).input_ids
    examples = [Example(i, row.target, row.weight) for i, row in zip(ids, rows, strict=True)]
    return list(shuffled_batches(examples, size, seed))


def _start(name: str, frozen_layers: int) -> tuple[Network, torch.optim.Optimizer]:
    network = Network(name, {"polarity": len(LABELS)})
    for frozen in (network.encoder.embeddings, *network.encoder.encoder.layer[:frozen_layers]):
        frozen.requires_grad_(False)
    return network, network.optimizer(head_boost=10)


def train_social(corpora: Corpora, work: Path) -> Network:
    network, optimizer = _start(BASE, frozen_layers=3)
    rows = sample(corpora.human_labelled(), 10**6)
    split = len(rows) * 7 // 8
    first = _batches(rows[:split], 48, seed=1)
    fit(
        network,
        optimizer,
        first,
        lambda done: 4e-5 * min(done / 0.05, 1 - 0.6 * done),
        work / "teacher-corpora.pt",
    )
    # The model-labelled rows come last, where they shape the final weights most.
    last = _batches(rows[split:] + balanced(corpora.model_labelled(), 1.3) * 2, 48, seed=2)
    fit(network, optimizer, last, lambda done: 1.6e-5 * (1 - done), work / "teacher-final.pt")
    return network


def train_prose(corpora: Corpora, work: Path) -> Network:
    network, optimizer = _start(LARGE, frozen_layers=10)
    hard = balanced(corpora.polarity("dynasent_r1/dev") + corpora.polarity("dynasent_r2/dev"))
    written = [row for row in corpora.model_labelled() if len(row.text) > 8]
    films = balanced(sample(corpora.polarity("sst/train"), 6_000))
    batches = _batches(hard + written + films[:3_000], 32, seed=1)
    batches += _batches(hard + written[::2] + films[3_000:], 32, seed=2)
    fit(
        network,
        optimizer,
        batches,
        lambda done: 3e-5 * min(done / 0.08, 1 - done),
        work / "teacher-prose.pt",
    )
    return network
