"""Opens a model on CUDA, or says why it cannot. This is all the code that only a GPU can run."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from .. import _core
from ..errors import DeviceError
from ..hardware import cuda_cards
from ..options import Options
from ..tokenizer import Encoded
from .backend import Backend
from .batches import Batch, Shape, longest_first
from .buckets import make_buckets
from .lanes import GATE, PlainLane, ReplayLane, device_errors
from .onnx_runtime import cached_graph, session_options
from .pipeline import Lane, Pipeline
from .probes import drift
from .weights import GraphWeights, KnownWeights, Weights

_PROVIDER = "CUDAExecutionProvider"
_INSTALL = 'in the valent folder run: pip uninstall onnxruntime && pip install ".[gpu]"'
_LANES_PER_CARD = 2  # one copies while the other computes
_TOLERANCE = 0.02  # of drift; fp16 rounding stays far below it, and wrong wiring far above


def open_cuda(
    weights: Weights,
    longest: int,
    options: Options,
    probes: Encoded,
    open_exact: Callable[[], Backend],
) -> Backend:
    cards = usable_cards(options.device)
    for card in cards:
        _check_libraries(card)
    device = "cuda:" + ",".join(map(str, cards))
    if isinstance(weights, GraphWeights):
        if options.precision == "fp16":
            raise DeviceError("an exported graph runs in the precision that it was exported in")
        lanes = [partial(_plain_lane, weights, card) for card in cards]
        pipeline = Pipeline(lanes, [], partial(Batch.padded, pad_id=weights.pad_id), device, "fp32")
        check_against(open_exact(), pipeline, probes, [])
        return pipeline
    half, buckets = options.precision != "fp32", make_buckets(longest)
    lanes = [
        partial(_replay_lane, weights, buckets, half, card) for card in cards * _LANES_PER_CARD
    ]
    pipeline = Pipeline(lanes, buckets, Batch.packed, device, "fp16" if half else "fp32")
    check_against(open_exact(), pipeline, probes, buckets)
    return pipeline


def usable_cards(device: str) -> list[int]:
    names = cuda_cards()
    if names is None:
        raise DeviceError("CUDA needs NVIDIA's driver, and libcuda.so.1 was not found")
    if not names:
        raise DeviceError(
            "NVIDIA's driver offers no CUDA card; check nvidia-smi and CUDA_VISIBLE_DEVICES"
        )
    wanted = device.partition(":")[2] or "0"
    cards = list(
        range(len(names)) if wanted == "all" else dict.fromkeys(map(int, wanted.split(",")))
    )
    if max(cards) >= len(names):
        raise DeviceError(
            f"there is no cuda:{max(cards)}; the cards are numbered 0 to {len(names) - 1}"
        )
    try:
        import onnxruntime
    except ImportError as error:
        raise DeviceError(f"CUDA needs onnxruntime-gpu ({error}); {_INSTALL}") from error
    if _PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError(f"the installed onnxruntime is the CPU build; {_INSTALL}")
    return cards


def check_against(
    exact: Backend, pipeline: Pipeline, probes: Encoded, buckets: list[Shape]
) -> None:
    """Runs the probes as usual, and then through one bucket in different mixes of lengths, which
    shows a graph that has frozen the lengths it was captured with."""
    expected = exact.start(probes)()
    trials = [pipeline.start(probes)()]
    if buckets:
        order, lengths = longest_first(probes)
        bucket = next(shape for shape in buckets if shape.longest >= lengths[0])
        batches = []
        while len(order):
            count = _core.fit_bucket(lengths[: (len(probes.offsets) + 1) // 2], *bucket)
            batches.append(Batch(order[:count], bucket))
            order, lengths = order[count:], lengths[count:]
        trials.append(pipeline.start_batches(probes, batches)())
    if (worst := max(drift(logits, expected) for logits in trials)) > _TOLERANCE:
        raise DeviceError(
            f"on {pipeline.device} in {pipeline.precision} the outputs differ from the CPU's "
            f"by {worst:.1%}; try precision fp32 or device cpu"
        )


def _plain_lane(weights: GraphWeights, card: int) -> Lane:
    return PlainLane(_session(weights.path, card, replay=False))


def _replay_lane(weights: KnownWeights, buckets: list[Shape], half: bool, card: int) -> Lane:
    session = cached_graph(weights, partial(_session, card=card, replay=True), cuda=True, half=half)
    return ReplayLane(session, buckets, weights.classes, "cuda", card)


def _check_libraries(card: int) -> None:
    """Without one, ONNX Runtime only prints why and takes the CPU, where our graph would fail with
    a misleading error. So an empty graph goes first."""
    import onnxruntime
    from onnx import parser

    empty = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> empty (float x) => (float y) { y = Identity(x) }'
    )
    with redirect_stdout(io.StringIO()) as printed, device_errors():
        onnxruntime.preload_dlls()
    if _session(empty.SerializeToString(), card, replay=False).get_providers()[0] != _PROVIDER:
        cause = printed.getvalue().partition("\n")[0] or "a CUDA or cuDNN library did not load"
        raise DeviceError(f"ONNX Runtime could not start on cuda:{card}: {cause}; {_INSTALL}")


def _session(graph: Path | bytes, card: int, replay: bool) -> Any:
    import onnxruntime

    settings = {"device_id": card, "enable_cuda_graph": int(replay), "use_tf32": 0}
    options = session_options(threads=1)
    options.enable_mem_pattern = False  # it would keep a block of memory for every bucket
    try:
        with GATE.alone(), device_errors():
            return onnxruntime.InferenceSession(
                graph, options, [(_PROVIDER, settings)], enable_fallback=False
            )
    except MemoryError as error:
        raise DeviceError(f"cuda:{card} has no room for the model: {error}") from error
