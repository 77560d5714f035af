"""Tiny random checkpoints, texts for them, and a plain NumPy BERT to hold the backends against."""

import json
import random
import string
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.special import erf, softmax
from tokenizers import ByteLevelBPETokenizer

from valent import _core
from valent.bench.shapes import write_random_checkpoint
from valent.transformer.checkpoint import architecture_of, read_checkpoint

WORDS = [
    "the",
    "film",
    "was",
    "good",
    "bad",
    "not",
    "very",
    "plot",
    "and",
    "but",
    "café",
    "день",
    "unbelievable",
]
LONGEST = 80
HERE = Path(__file__).parent


def texts(count, most_words=30, seed=0):
    chance = random.Random(seed)
    return [
        " ".join(chance.choices([*WORDS, "zq", "!"], k=chance.randint(1, most_words)))
        for _ in range(count)
    ]


@contextmanager
def using_isa(name):
    before = _core.active_isa()
    _core.select_isa(name)
    try:
        yield
    finally:
        _core.select_isa(before)


def write_checkpoint(folder, family, **changes):
    folder.mkdir(exist_ok=True)
    config = {"model_type": family, "max_position_embeddings": LONGEST, "vocab_size": 400}
    config["id2label"] = {"0": "NEGATIVE", "1": "Neutral", "2": "positive"}
    if family == "distilbert":
        config |= {"n_layers": 2, "dim": 128, "n_heads": 2, "hidden_dim": 896}  # two uneven parts
    else:
        config |= {
            "num_hidden_layers": 3,
            "hidden_size": 128,
            "num_attention_heads": 4,
            "intermediate_size": 192,
        }
    if family == "roberta":
        config |= {"max_position_embeddings": LONGEST + 2, "pad_token_id": 1, "type_vocab_size": 1}
        tokenizer = ByteLevelBPETokenizer()
        tokenizer.train_from_iterator(
            texts(50),
            380,
            special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
            show_progress=False,
        )
        tokenizer.save_model(str(folder))
    else:
        letters = string.ascii_lowercase
        pieces = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            *WORDS,
            "!",
            *letters,
            *(f"##{c}" for c in letters),
        ]
        (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    write_random_checkpoint(folder, config | changes, spread=0.08)
    return folder


def attention(query, key, value, heads):
    query, key, value = (
        x.reshape(len(x), heads, -1).transpose(1, 0, 2) for x in (query, key, value)
    )
    weights = softmax(query @ key.transpose(0, 2, 1) / np.sqrt(query.shape[-1]), axis=-1)
    return (weights @ value).transpose(1, 0, 2).reshape(query.shape[1], -1)


def gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def layer_norm(x, weight, bias, epsilon):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(
        x.var(-1, keepdims=True) + epsilon
    ) * weight + bias


def reference_probs(folder, sequences):
    tensors = {name: tensor.astype(float) for name, tensor in read_checkpoint(folder).items()}
    shape = architecture_of(json.loads((folder / "config.json").read_text()))

    def dense(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        return layer_norm(x, tensors[f"{name}.weight"], tensors[f"{name}.bias"], shape.epsilon)

    rows = []
    for first, end in pairwise(sequences.offsets):
        x = norm(
            tensors["words"][sequences.ids[first:end]] + tensors["positions"][: end - first],
            "embedding_norm",
        )
        for layer in (f"layer{index}" for index in range(shape.layers)):
            context = attention(
                *(dense(x, f"{layer}.{part}") for part in ("query", "key", "value")), shape.heads
            )
            x = norm(x + dense(context, f"{layer}.output"), f"{layer}.attention_norm")
            x = norm(
                x + dense(gelu(dense(x, f"{layer}.up")), f"{layer}.down"), f"{layer}.final_norm"
            )
        pooled = dense(x[0], "pooler")
        rows.append(
            softmax(
                dense(np.tanh(pooled) if shape.pooler == "tanh" else pooled.clip(0), "classifier")
            )
        )
    return np.array(rows)


def assert_same(results, expected):
    np.testing.assert_array_equal(results.label, expected.label)
    np.testing.assert_array_equal(results.score, expected.score)
    np.testing.assert_array_equal(results.probs, expected.probs)
