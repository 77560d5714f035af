"""The sessions behind a Pipeline. They take the device's name, so tests can give them the CPU."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ..errors import DeviceError, import_extra
from ..tokenizer import Encoded
from .backend import Logits
from .batches import Batch, Feed, Shape
from .onnx_runtime import run_session

_OUT_OF_MEMORY = re.compile(
    "out of memory|failed to allocate|ALLOC_FAILED|smaller than requested", re.IGNORECASE
)
_RUNS_TO_CAPTURE = 3  # ONNX Runtime sizes its arena in two runs, and records the third


class _Gate:
    """Lanes run side by side, but CUDA lets none copy or allocate while one records a graph."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = self._waiting = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._waiting += 1
            try:
                self._changed.wait_for(lambda: not self._running)
                yield
            finally:
                self._waiting -= 1
                self._changed.notify_all()


GATE = _Gate()


@contextmanager
def device_errors() -> Iterator[None]:
    try:
        yield
    except (DeviceError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        kind = MemoryError if _OUT_OF_MEMORY.search(str(error)) else DeviceError
        raise kind(f"ONNX Runtime failed on the device: {error}") from error


class PlainLane:
    """For an exported graph, whose shapes vary."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def run(self, shape: Shape, feed: Feed) -> Logits:
        with GATE.shared(), device_errors():
            return np.asarray(run_session(self._session, feed), np.float32)


class ReplayLane:
    """Gives each bucket its own device buffers and CUDA graph, and replays it with new contents."""

    def __init__(
        self, session: Any, buckets: Sequence[Shape], classes: int, device: str, card: int
    ) -> None:
        self._runtime = import_extra("onnxruntime", "gpu")
        self._session, self._classes, self._place = session, classes, (device, card)
        self._bound: dict[Shape, tuple[dict[str, Any], Any, Any, Any]] = {}
        nothing = Encoded(np.empty(0, np.int32), np.zeros(1, np.int64))
        # The largest goes first, so that the others reuse its memory. One that does not fit stays
        # unbound, and the pipeline splits its batches.
        for number, shape in enumerate(sorted(buckets, reverse=True), 1):
            with suppress(MemoryError), GATE.alone(), device_errors():
                self._capture(number, shape, Batch(np.empty(0, np.int64), shape).packed(nothing))

    def run(self, shape: Shape, feed: Feed) -> Logits:
        if shape not in self._bound:
            raise MemoryError(f"no room for a batch of {shape.tokens} tokens")
        inputs, output, binding, options = self._bound[shape]
        with GATE.shared(), device_errors():
            for name, value in inputs.items():
                value.update_inplace(feed[name])
            self._session.run_with_iobinding(binding, options)
            return np.array(output.numpy(), np.float32)

    def _capture(self, number: int, shape: Shape, dummies: Feed) -> None:
        values = self._runtime.OrtValue
        binding, options = self._session.io_binding(), self._runtime.RunOptions()
        options.add_run_config_entry("gpu_graph_id", str(number))
        inputs = {
            name: values.ortvalue_from_numpy(array, *self._place) for name, array in dummies.items()
        }
        output = values.ortvalue_from_shape_and_type(
            [shape.sequences, self._classes], np.float32, *self._place
        )
        for name, value in inputs.items():
            binding.bind_ortvalue_input(name, value)
        binding.bind_ortvalue_output("logits", output)
        for _ in range(_RUNS_TO_CAPTURE):
            self._session.run_with_iobinding(binding, options)
        self._bound[shape] = inputs, output, binding, options
