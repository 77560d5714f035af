"""Int8 weights. The kernels rotate each row of activations, so the weights are rotated to match."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .network import Tensors

PANEL = 64
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6)


def rotate(matrix: NDArray[Any]) -> NDArray[np.float32]:
    """Multiplies each block of a row by the Hadamard matrix. Twice, it scales by PANEL."""
    rotated: NDArray[np.float32] = (matrix.reshape(-1, PANEL) @ _HADAMARD).reshape(matrix.shape)
    return rotated


def quantize(weight: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Rotated int8 rows and their scales.

    Neighbours of one sign add up to 128 at most, which keeps AVX2's byte products from saturating
    and gives every instruction set the same integers.
    """
    rotated = rotate(weight) / PANEL
    pair_sums = np.abs(rotated[:, 0::2] + rotated[:, 1::2]).max(axis=1)
    scales = np.maximum(np.maximum(pair_sums, np.abs(rotated).max(axis=1)) / 127, 1e-30)
    return np.rint(rotated / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def compress(tensors: Tensors) -> Tensors:
    """For storage: the large matrices in rotated int8, each with its `.scales`."""
    stored: Tensors = {}
    for name, tensor in tensors.items():
        if name == "words" or (name.startswith("layer") and tensor.ndim == 2):
            stored[name], stored[f"{name}.scales"] = quantize(tensor)
        else:
            stored[name] = tensor
    return stored


def expand(stored: Tensors) -> Tensors:
    """Undoes `compress`, and passes float tensors through."""
    return {
        name: rotate(tensor * stored[f"{name}.scales"][:, None])
        if tensor.dtype == np.int8
        else tensor
        for name, tensor in stored.items()
        if not name.endswith(".scales")
    }
