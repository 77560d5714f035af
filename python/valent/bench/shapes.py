"""Well-known architectures on random weights: as fast as the real ones, and needing no download."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from ..sources import BUNDLED
from ..tokenizer import Tokenizer, read_spec
from ..transformer.cache import cache_folder
from ..transformer.checkpoint import architecture_of, family_of, module_names

_COMMON = {"max_position_embeddings": 512, "id2label": {"0": "negative", "1": "positive"}}
SHAPES: dict[str, dict[str, Any]] = {
    "distilbert-shape": {
        "model_type": "distilbert",
        "n_layers": 6,
        "dim": 768,
        "n_heads": 12,
        "hidden_dim": 3072,
        **_COMMON,
    },
    "bert-base-shape": {
        "model_type": "bert",
        "num_hidden_layers": 12,
        "hidden_size": 768,
        "num_attention_heads": 12,
        "intermediate_size": 3072,
        **_COMMON,
    },
}


def shape_folder(name: str) -> Path:
    """A Hugging Face folder in the cache, so that the peers load the very same model."""
    folder = cache_folder() / name
    if not (folder / "config.json").exists():
        spec = read_spec(BUNDLED / "transformer")
        folder.mkdir(parents=True, exist_ok=True)
        Tokenizer(spec).save(folder)
        write_random_checkpoint(
            folder, {**SHAPES[name], "vocab_size": len(spec["model"]["vocab"])}, spread=0.02
        )
    return folder


def write_random_checkpoint(folder: Path, config: dict[str, Any], spread: float) -> None:
    shape, family = architecture_of(config), family_of(config)
    chance = np.random.default_rng(0)
    tensors = {}

    def add(name: str, *size: int, mean: float = 0.0) -> None:
        in_head = "classifier" in name
        tensors[name if in_head else f"{family}.{name}"] = (
            chance.standard_normal(size, np.float32) * spread + mean
        )

    add("embeddings.word_embeddings.weight", config["vocab_size"], shape.hidden)
    add("embeddings.position_embeddings.weight", config["max_position_embeddings"], shape.hidden)
    if family != "distilbert":
        add(
            "embeddings.token_type_embeddings.weight",
            config.get("type_vocab_size", 2),
            shape.hidden,
        )
    for ours, theirs in module_names(config).items():
        kind = ours.rpartition(".")[2]
        outputs = {"up": shape.intermediate, "classifier": len(config["id2label"])}.get(
            kind, shape.hidden
        )
        add(f"{theirs}.bias", outputs)
        if kind.endswith("norm"):
            add(f"{theirs}.weight", outputs, mean=1)
        else:
            add(f"{theirs}.weight", outputs, shape.intermediate if kind == "down" else shape.hidden)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
