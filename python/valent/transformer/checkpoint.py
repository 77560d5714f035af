"""Reads Hugging Face checkpoints of the BERT, DistilBERT and RoBERTa families."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from ..manifest import read_json
from ..sources import ONNX_FILES, SAFETENSORS_FILES
from ..tokenizer import read_settings
from .network import Architecture, Tensors

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_BERT_LAYER = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "final_norm": "output.LayerNorm",
}
_DISTILBERT_LAYER = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "output": "attention.out_lin",
    "attention_norm": "sa_layer_norm",
    "up": "ffn.lin1",
    "down": "ffn.lin2",
    "final_norm": "output_layer_norm",
}


def safetensors_in(folder: Path) -> list[Path]:
    return sorted(path for pattern in SAFETENSORS_FILES for path in folder.glob(pattern))


def has_known_architecture(folder: Path) -> bool:
    config = read_json(folder / "config.json")
    return (
        config.get("model_type") in ("bert", "distilbert", *_ROBERTAS)
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def describe_task(config: dict[str, Any], source: object) -> dict[str, Any]:
    classes = config.get("architectures") or ["ForSequenceClassification"]
    if not any(name.endswith("ForSequenceClassification") for name in classes):
        raise ModelError(f"{source} holds a {classes[0]}, not a text classifier")
    names = {int(index): str(name) for index, name in (config.get("id2label") or {}).items()}
    count = len(names) or config.get("num_labels", 2)
    if count < 2 or config.get("problem_type") == "regression":
        raise ModelError(f"{source} holds a regression model, and valent runs classifiers")
    multi_label = config.get("problem_type") == "multi_label_classification"
    return {
        "labels": [names.get(index, f"LABEL_{index}").lower() for index in range(count)],
        "thresholds": [0.5] * count if multi_label else None,
    }


def longest_input(folder: Path) -> int:
    config = read_json(folder / "config.json")
    positions = config.get("max_position_embeddings", 512) - _first_position(config)
    return int(min(positions, read_settings(folder).get("model_max_length") or positions))


def describe_checkpoint(folder: Path) -> dict[str, Any]:
    """The manifest that a Hugging Face folder would have."""
    config = read_json(folder / "config.json")
    manifest = {
        "kind": "transformer",
        **describe_task(config, folder),
        "longest": longest_input(folder),
    }
    if has_known_architecture(folder) and safetensors_in(folder):
        return {
            **manifest,
            "weights": "checkpoint",
            "architecture": architecture_of(config)._asdict(),
        }
    for name in ONNX_FILES:
        if (folder / name).exists():
            return {
                **manifest,
                "weights": "onnx",
                "file": name,
                "pad_id": config.get("pad_token_id") or 0,
            }
    raise ModelError(
        f"{folder} has neither an ONNX file nor the safetensors of a BERT, DistilBERT or RoBERTa "
        "model; convert it with: valent export MODEL -o FOLDER"
    )


def architecture_of(config: dict[str, Any]) -> Architecture:
    if config["model_type"] == "distilbert":
        return Architecture(
            config["n_layers"],
            config["dim"],
            config["n_heads"],
            config["hidden_dim"],
            pooler="relu",
        )
    sizes = ("num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size")
    layers, hidden, heads, intermediate = (config[size] for size in sizes)
    return Architecture(layers, hidden, heads, intermediate, config.get("layer_norm_eps", 1e-12))


def read_checkpoint(folder: Path, with_head: bool = True) -> Tensors:
    import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
    from safetensors.numpy import load_file

    stored = {
        name: tensor for path in safetensors_in(folder) for name, tensor in load_file(path).items()
    }
    return rename_tensors(stored, read_json(folder / "config.json"), with_head)


def family_of(config: dict[str, Any]) -> str:
    return "roberta" if config["model_type"] in _ROBERTAS else str(config["model_type"])


def module_names(config: dict[str, Any]) -> dict[str, str]:
    """Our name for each module that has a weight and a bias, and the checkpoint's."""
    pooler, classifier, stack, layer = {
        "bert": ("pooler.dense", "classifier", "encoder", _BERT_LAYER),
        "roberta": ("classifier.dense", "classifier.out_proj", "encoder", _BERT_LAYER),
        "distilbert": ("pre_classifier", "classifier", "transformer", _DISTILBERT_LAYER),
    }[family_of(config)]
    modules = {"embedding_norm": "embeddings.LayerNorm", "pooler": pooler, "classifier": classifier}
    for index in range(architecture_of(config).layers):
        modules |= {
            f"layer{index}.{ours}": f"{stack}.layer.{index}.{name}" for ours, name in layer.items()
        }
    return modules


def rename_tensors(stored: Tensors, config: dict[str, Any], with_head: bool = True) -> Tensors:
    family = family_of(config)
    theirs = {
        name.removeprefix(f"{family}.")
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): tensor.astype(np.float32, copy=False)
        for name, tensor in stored.items()
    }
    positions = theirs["embeddings.position_embeddings.weight"][_first_position(config) :]
    if family != "distilbert":
        positions = positions + theirs["embeddings.token_type_embeddings.weight"][0]
    return {
        "words": theirs["embeddings.word_embeddings.weight"],
        "positions": positions,
        **{
            f"{ours}.{part}": theirs[f"{name}.{part}"]
            for ours, name in module_names(config).items()
            for part in ("weight", "bias")
            if with_head or ours not in ("pooler", "classifier")
        },
    }


def _first_position(config: dict[str, Any]) -> int:
    counts_from_padding = config.get("model_type") in (*_ROBERTAS, "mpnet", "longformer")
    return int(config.get("pad_token_id", 1)) + 1 if counts_from_padding else 0
