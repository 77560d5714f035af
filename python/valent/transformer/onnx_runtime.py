"""ONNX Runtime as a backend, for graphs whose shapes may vary from batch to batch."""

import ctypes
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError, import_extra
from ..tokenizer import Encoded
from .backend import Logits
from .batches import Batch, Feed, batches_by_length, in_input_order
from .cache import cached
from .weights import KnownWeights

_TYPES = {"tensor(int32)": np.int32, "tensor(int64)": np.int64, "tensor(float)": np.float32}


def session_options(threads: int) -> Any:
    options = import_extra("onnxruntime", "cpu").SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors arrive as exceptions
    # Idle workers would otherwise spin on the cores that tokenize and serve.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def cpu_session(graph: Path | bytes, threads: int) -> Any:
    runtime = import_extra("onnxruntime", "cpu")
    return runtime.InferenceSession(graph, session_options(threads), ["CPUExecutionProvider"])


def run_session(session: Any, feed: Feed) -> Any:
    inputs = {
        each.name: feed[each.name].astype(_TYPES[each.type], copy=False)
        for each in session.get_inputs()
    }
    return session.run(None, inputs)[0]


def cached_graph(
    weights: KnownWeights,
    open_: Callable[[Path | bytes], Any],
    *,
    cuda: bool = False,
    half: bool = False,
) -> Any:
    def convert() -> bytes:
        from .graph import build_graph

        return bytes(
            build_graph(
                weights.read_tensors(), weights.architecture, cuda=cuda, half=half
            ).SerializeToString()
        )

    variant = f"{'cuda' if cuda else 'cpu'}-{'fp16' if half else 'fp32'}.onnx"
    return cached(weights.identity, variant, convert, open_)


class OnnxBackend:
    name = "onnxruntime"
    device = "cpu"
    precision = "fp32"

    def __init__(
        self, open_session: Callable[[], Any], feed: Callable[[Batch, Encoded], Feed], threads: int
    ) -> None:
        self._open_session = open_session
        self._feed = feed
        self.batch_tokens = min(512 * threads, 8192)
        self.step_tokens = 2 * self.batch_tokens
        self._session = open_session()
        _BACKENDS.add(self)

    def start(self, sequences: Encoded) -> Callable[[], Logits]:
        self._session = self._session or self._open_session()
        batches = list(batches_by_length(sequences, self.batch_tokens))
        logits = in_input_order(
            [(batch, self._run(self._feed(batch, sequences))) for batch in batches]
        )
        return lambda: logits

    def _run(self, feed: Feed) -> Any:
        try:
            return run_session(self._session, feed)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"ONNX Runtime failed to run the model: {error!r}") from error


_BACKENDS: weakref.WeakSet[OnnxBackend] = weakref.WeakSet()


def _abandon_sessions() -> None:
    """Leaks them: in a child, their destructors would wait for threads that are not there."""
    for backend in _BACKENDS:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(backend._session))
        backend._session = None


os.register_at_fork(after_in_child=_abandon_sessions)
