"""Arranges a network's tensors as cpp/encoder/weights.hpp reads them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .network import Architecture, Tensors
from .quantization import PANEL, quantize

_WIDEST_PART = 768  # of a feed-forward block


def is_supported(architecture: Architecture) -> bool:
    sizes = (architecture.hidden, architecture.intermediate)
    return architecture.head_size in (32, 64) and not any(size % PANEL for size in sizes)


def pack_ends(tensors: Tensors) -> Tensors:
    """The embeddings and the classifier, which stay in float."""
    packed = {"words": tensors["words"], "positions": np.ascontiguousarray(tensors["positions"])}
    if "classifier.bias" in tensors:
        packed |= pack_float("classifier", *_module(tensors, "classifier"))
    return packed | _norm(tensors, "embedding_norm")


def pack_float(name: str, weight: NDArray[Any], bias: NDArray[Any]) -> Tensors:
    """Filled up with zeros to whole panels."""
    spare = -len(bias) % PANEL
    return _linear(name, np.pad(weight, ((0, spare), (0, 0))), np.pad(bias, (0, spare)), False)


def pack_layer(tensors: Tensors, architecture: Architecture, index: int, int8: bool) -> Tensors:
    """One layer; with the last one, the pooler too."""
    name, hidden = f"layer{index}", architecture.hidden
    scale = np.float32(architecture.head_size**-0.5)
    query = tuple(part * scale for part in _module(tensors, f"{name}.query"))
    key, value = _module(tensors, f"{name}.key"), _module(tensors, f"{name}.value")
    linears = {f"{name}.output": _module(tensors, f"{name}.output")}
    if index + 1 < architecture.layers:
        linears[f"{name}.projections"] = tuple(
            _by_slab(*parts) for parts in zip(query, key, value, strict=True)
        )
    else:
        linears[f"{name}.projections"] = query
        if architecture.pooler != "none":
            linears["pooler"] = _module(tensors, "pooler")
        for slab in range(hidden // PANEL):
            rows = slice(slab * PANEL, (slab + 1) * PANEL)
            # The keys' bias adds the same to every score, so the softmax drops it.
            linears[f"last_keys{slab}"] = (key[0][rows].T, np.zeros(hidden, np.float32))
            linears[f"last_values{slab}"] = (value[0][rows], value[1][rows])
    (up, up_bias), (down, down_bias) = (
        _module(tensors, f"{name}.up"),
        _module(tensors, f"{name}.down"),
    )
    for part, start in enumerate(range(0, architecture.intermediate, _WIDEST_PART)):
        rows = slice(start, start + _WIDEST_PART)
        linears[f"{name}.up{part}"] = (up[rows], up_bias[rows])
        linears[f"{name}.down{part}"] = (down[:, rows], down_bias * (part == 0))

    packed = _norm(tensors, f"{name}.attention_norm") | _norm(tensors, f"{name}.final_norm")
    for linear, (weight, bias) in linears.items():
        packed |= _linear(linear, weight, bias, int8)
    return packed


def _module(tensors: Tensors, name: str) -> tuple[NDArray[Any], ...]:
    return tensors[f"{name}.weight"], tensors[f"{name}.bias"]


def _norm(tensors: Tensors, name: str) -> Tensors:
    return {f"{name}.gain": tensors[f"{name}.weight"], f"{name}.bias": tensors[f"{name}.bias"]}


def _by_slab(*parts: NDArray[Any]) -> NDArray[Any]:
    rest = parts[0].shape[1:]
    return np.stack([part.reshape(-1, PANEL, *rest) for part in parts], axis=1).reshape(-1, *rest)


def _linear(name: str, weight: NDArray[Any], bias: NDArray[Any], int8: bool) -> Tensors:
    panels = len(weight) // PANEL
    arrays = {"bias": bias}
    if int8:
        rounded, arrays["scales"] = quantize(weight)
        arrays["zero_points"] = -128 * rounded.sum(axis=1, dtype=np.int32)
        arrays["weights"] = rounded.reshape(panels, PANEL, -1, 4).transpose(0, 2, 1, 3)
    else:
        arrays["weights"] = weight.reshape(panels, PANEL, -1).transpose(0, 2, 1)
    return {f"{name}.{part}": np.ascontiguousarray(array) for part, array in arrays.items()}
