"""Where a transformer's weights are stored: as tensors that we know, or in a finished graph."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.numpy import load_file, save

from .cache import Identity
from .checkpoint import read_checkpoint, safetensors_in
from .network import Architecture, Tensors
from .quantization import expand

_TENSORS = "weights.safetensors"
_GRAPH = "model.onnx"


class KnownWeights(NamedTuple):
    architecture: Architecture
    classes: int  # or, without a pooler, the size of a state
    read_stored: Callable[[], Tensors]
    identity: Identity | None  # without one, nothing is cached
    int8: bool = False  # stored so, and known to run well so

    def read_tensors(self) -> Tensors:
        """In float. Slow, and needless while a converted copy is cached."""
        return expand(self.read_stored())

    def write(self, folder: Path) -> dict[str, Any]:
        (folder / _TENSORS).write_bytes(save(self.read_stored()))
        return {
            "weights": "tensors",
            "architecture": self.architecture._asdict(),
            "int8": self.int8,
        }


class GraphWeights(NamedTuple):
    path: Path
    pad_id: int

    def write(self, folder: Path) -> dict[str, Any]:
        for path in self.path.parent.glob(
            f"{self.path.name}*"
        ):  # large graphs keep data beside them
            shutil.copyfile(path, folder / path.name)
        return {"weights": "onnx", "file": _GRAPH, "pad_id": self.pad_id}


Weights = KnownWeights | GraphWeights


def open_weights(folder: Path, manifest: dict[str, Any]) -> Weights:
    if manifest["weights"] == "onnx":
        return GraphWeights(folder / manifest["file"], manifest["pad_id"])
    is_ours = manifest["weights"] == "tensors"
    files = [folder / _TENSORS] if is_ours else safetensors_in(folder)
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    architecture = Architecture(**manifest["architecture"])
    return KnownWeights(
        architecture,
        architecture.hidden if architecture.pooler == "none" else len(manifest["labels"]),
        lambda: load_file(files[0]) if is_ours else read_checkpoint(folder),
        Identity(str(folder), f"{stamps} {manifest['architecture']}"),
        manifest.get("int8", False),
    )
