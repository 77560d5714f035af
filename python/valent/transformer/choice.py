"""Picks the backend for a model, a machine and the user's options."""

import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from .. import _core
from ..errors import DeviceError, ModelError
from ..hardware import cuda_cards
from ..options import Options
from ..tokenizer import Encoded
from .backend import Backend
from .batches import Batch
from .native import open_native
from .packing import is_supported
from .weights import GraphWeights, KnownWeights, Weights


def choose_backend(
    weights: Weights, longest: int, options: Options, probes: Callable[[], Encoded]
) -> Backend:
    insists_on_cpu = options.backend == "native" or options.precision == "int8"
    if options.device.startswith("cuda"):
        if insists_on_cpu:
            raise DeviceError("int8 and the native backend run on the CPU; CUDA takes fp16 or fp32")
        return _cuda_backend(weights, longest, options, probes)
    if options.device == "auto" and not insists_on_cpu and cuda_cards():
        try:
            return _cuda_backend(weights, longest, options, probes)
        except DeviceError as error:
            warnings.warn(f"valent runs on the CPU, though there is a GPU: {error}", stacklevel=2)
    if options.precision == "fp16":
        raise DeviceError("fp16 needs a CUDA device; on a CPU use precision int8 or fp32")
    return _cpu_backend(weights, options, probes)


def _cuda_backend(
    weights: Weights, longest: int, options: Options, probes: Callable[[], Encoded]
) -> Backend:
    from .cuda import open_cuda

    exact = options._replace(precision="fp32", backend="auto")
    return open_cuda(
        weights, longest, options, probes(), lambda: _cpu_backend(weights, exact, probes)
    )


def _cpu_backend(weights: Weights, options: Options, probes: Callable[[], Encoded]) -> Backend:
    insists = options.backend == "native" or options.precision == "int8"
    if (
        isinstance(weights, KnownWeights)
        and is_supported(weights.architecture)
        and options.backend != "onnxruntime"
    ):
        if insists or _core.active_isa() != "portable" or not find_spec("onnxruntime"):
            return open_native(weights, options.precision, options.threads, probes)
    elif insists:
        raise ModelError(
            "int8 needs the native encoder, which runs BERT, DistilBERT and RoBERTa models with "
            "heads of 32 or 64 dimensions; this model runs on ONNX Runtime in fp32"
        )
    from .onnx_runtime import OnnxBackend, cached_graph, cpu_session

    open_session = partial(cpu_session, threads=options.threads)
    if isinstance(weights, GraphWeights):
        return OnnxBackend(
            partial(open_session, weights.path),
            partial(Batch.padded, pad_id=weights.pad_id),
            options.threads,
        )
    return OnnxBackend(partial(cached_graph, weights, open_session), Batch.packed, options.threads)
