"""Writes a trained network's polarity head as a valent model folder."""

from pathlib import Path
from typing import Any

import numpy as np

from valent.manifest import write_folder
from valent.tokenizer import Tokenizer
from valent.transformer.checkpoint import architecture_of, rename_tensors
from valent.transformer.quantization import compress
from valent.transformer.weights import KnownWeights

from .corpora import LABELS
from .fitting import Network


def export(
    network: Network,
    tokenizer: Tokenizer,
    folder: Path,
    temperature: float = 1.0,
    int8: bool = False,
) -> None:
    config = network.encoder.config.to_dict()
    stored = {name: tensor.numpy() for name, tensor in network.encoder.state_dict().items()}
    head = {name: tensor.numpy() for name, tensor in network.heads["polarity"].state_dict().items()}
    # The head is linear, and the encoder expects two layers: x = relu(x) - relu(-x).
    hidden, classes = config["hidden_size"], len(LABELS)
    signs = (np.eye(hidden, classes) - np.eye(hidden, classes, -classes)).astype(np.float32)
    pooler, classifier = (
        ("pooler.dense", "classifier")
        if config["model_type"] == "bert"
        else ("classifier.dense", "classifier.out_proj")
    )
    stored |= {f"{pooler}.{part}": signs @ head[part] for part in ("weight", "bias")}
    stored[f"{classifier}.weight"] = np.ascontiguousarray(signs.T / temperature)
    stored[f"{classifier}.bias"] = np.zeros(classes, np.float32)
    tensors = rename_tensors(stored, config)
    segments = stored["embeddings.token_type_embeddings.weight"]
    tensors["second_segment"] = segments[-1] - segments[0]  # for heads that read a target too
    architecture = architecture_of(config)._replace(pooler="relu")
    weights = KnownWeights(
        architecture, classes, lambda: compress(tensors) if int8 else tensors, None
    )

    def write(staged: Path) -> dict[str, Any]:
        tokenizer.save(staged)
        settings = {
            "labels": LABELS,
            "multi_label": False,
            "longest": 512,
            "tidy_social": tokenizer.tidy_social,
        }
        return {"kind": "transformer", **settings, **weights.write(staged)}

    write_folder(folder, write)
