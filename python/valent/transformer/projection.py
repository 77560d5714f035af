"""A task's head over an encoder's states."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from .. import _core
from .backend import Logits
from .packing import pack_float

Layer = tuple[NDArray[Any], NDArray[Any]]  # weight (outputs by inputs) and bias


class Projection:
    """Affine layers with a ReLU between them. All but the last have a multiple of 64 outputs."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = [
            (np.ascontiguousarray(w, np.float32), np.asarray(b, np.float32)) for w, b in layers
        ]
        self.outputs = len(self.layers[-1][1])
        packed = {
            name: array
            for index, layer in enumerate(self.layers)
            for name, array in pack_float(str(index), *layer).items()
        }
        self._native = _core.Projection(packed, self.outputs)

    @classmethod
    def read(cls, path: Path) -> "Projection":
        tensors = load_file(path)
        return cls(
            [(tensors[f"{i}.weight"], tensors[f"{i}.bias"]) for i in range(len(tensors) // 2)]
        )

    def write(self, path: Path) -> None:
        tensors = {
            f"{index}.{part}": array
            for index, layer in enumerate(self.layers)
            for part, array in zip(("weight", "bias"), layer, strict=True)
        }
        path.write_bytes(save(tensors))

    def __call__(self, states: Logits) -> Logits:
        return self._native.run(states) if len(states) else np.empty((0, self.outputs), np.float32)
