"""The native encoder as a backend, in int8 for the layers where int8 is faithful."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from .. import _core
from ..tokenizer import Encoded
from .backend import Logits
from .cache import cached
from .network import Tensors
from .packing import pack_ends, pack_layer
from .probes import drift
from .weights import KnownWeights

_INT8_TOLERANCE = 0.02  # of drift


class NativeBackend:
    name = "native"
    device = "cpu"

    def __init__(self, weights: KnownWeights, packed: Tensors, threads: int) -> None:
        shape = weights.architecture
        self._encoder = _core.Encoder(
            packed, shape.head_size, weights.classes, shape.epsilon, shape.pooler
        )
        self._threads = threads
        int8_layers = sum(f"layer{index}.output.scales" in packed for index in range(shape.layers))
        self.precision = {0: "fp32", shape.layers: "int8"}.get(int8_layers, "int8+fp32")
        self.batch_tokens = 1024 * threads
        work_per_token = shape.layers * shape.hidden**2 * (1 if self.precision == "int8" else 4)
        self.step_tokens = max(self.batch_tokens, threads * 10_000_000_000 // work_per_token)

    def start(self, sequences: Encoded) -> Callable[[], Logits]:
        logits = self._encoder.run(*sequences, self._threads, False)
        return lambda: logits

    def token_states(self, sequences: Encoded) -> Logits:
        """Every token's state before the last layer."""
        return self._encoder.run(*sequences, self._threads, True)


def open_native(
    weights: KnownWeights, precision: str, threads: int, probes: Callable[[], Encoded] | None
) -> NativeBackend:
    """Only `auto` needs the probes."""
    if precision == "auto" and weights.int8:
        precision = "int8"

    def open_packed(source: Path | bytes) -> NativeBackend:
        packed = (
            safetensors.numpy.load(source)
            if isinstance(source, bytes)
            else safetensors.numpy.load_file(source)
        )
        return NativeBackend(weights, packed, threads)

    return cached(
        weights.identity,
        f"native-{precision}.safetensors",
        lambda: safetensors.numpy.save(_convert(weights, precision, threads, probes)),
        open_packed,
    )


def _convert(
    weights: KnownWeights, precision: str, threads: int, probes: Callable[[], Encoded] | None
) -> Tensors:
    tensors = weights.read_tensors()
    layers = range(weights.architecture.layers)
    ends = pack_ends(tensors)
    layer = cache(lambda index, int8: pack_layer(tensors, weights.architecture, index, int8))

    def pack(int8_layers: Collection[int]) -> Tensors:
        return ends | {
            name: array
            for index in layers
            for name, array in layer(index, index in int8_layers).items()
        }

    if precision != "auto" or probes is None:
        return pack(layers if precision == "int8" else ())
    sequences = probes()

    def run(int8_layers: Collection[int]) -> Logits:
        return NativeBackend(weights, pack(int8_layers), threads).start(sequences)()

    exact = run(())
    kept = list(layers)
    if drift(run(kept), exact) > _INT8_TOLERANCE:
        # The layers that do most harm by themselves go back to float first.
        harm = [drift(run([index]), exact) for index in layers]
        kept = np.argsort(harm).tolist()[:-1]
        while kept and drift(run(kept), exact) > _INT8_TOLERANCE:
            kept.pop()
    return pack(kept)
