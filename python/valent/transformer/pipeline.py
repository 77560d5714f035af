"""Feeds accelerators: the caller's thread buckets and packs, while lanes copy and compute.

Nothing here knows CUDA, so that tests run it on ONNX Runtime's CPU provider.
"""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Protocol

import numpy as np

from ..errors import DeviceError
from ..tokenizer import Encoded
from .backend import Logits
from .batches import Batch, Feed, Shape, batches_by_length, in_input_order
from .buckets import fill_buckets

Scored = list[tuple[Batch, Logits]]
Job = tuple[Encoded, Batch, Feed, Future[Scored]]


class Lane(Protocol):
    """One session on one card. Only the thread that made it uses it."""

    def run(self, shape: Shape, feed: Feed) -> Logits:
        """Raises MemoryError when the card has no room for this shape."""
        ...


class Pipeline:
    """With `buckets`, every batch has one of their shapes. Without, batches go by length."""

    name = "onnxruntime"

    def __init__(
        self,
        open_lanes: Sequence[Callable[[], Lane]],
        buckets: Sequence[Shape],
        feed: Callable[[Batch, Encoded], Feed],
        device: str,
        precision: str,
    ) -> None:
        self.device, self.precision = device, precision
        self._planner = _Planner(buckets, feed)
        self.batch_tokens = self._planner.most_tokens
        self.step_tokens = 8 * self.batch_tokens * len(open_lanes)
        self._process = os.getpid()
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        threads: list[threading.Thread] = []
        weakref.finalize(self, _stop, self._jobs, threads)
        for open_lane in open_lanes:  # one at a time: capturing a graph needs the card to itself
            opened: Future[None] = Future()
            threads.append(
                threading.Thread(
                    target=_serve,
                    args=(open_lane, opened, self._jobs, self._planner),
                    name="valent-lane",
                    daemon=True,
                )
            )
            threads[-1].start()
            opened.result()

    def start(self, sequences: Encoded) -> Callable[[], Logits]:
        return self.start_batches(sequences, self._planner.plan(sequences))

    def start_batches(self, sequences: Encoded, batches: Sequence[Batch]) -> Callable[[], Logits]:
        if self._process != os.getpid():
            raise DeviceError(
                "CUDA does not survive a fork; load the model in the child, or use spawn"
            )
        futures: list[Future[Scored]] = []
        for batch in batches:
            futures.append(Future())
            self._jobs.put((sequences, batch, self._planner.feed(batch, sequences), futures[-1]))
        return lambda: in_input_order([part for future in futures for part in future.result()])


class _Planner:
    def __init__(self, buckets: Sequence[Shape], feed: Callable[[Batch, Encoded], Feed]) -> None:
        self.feed = feed
        self._buckets = buckets
        self.most_tokens = max((bucket.tokens for bucket in buckets), default=16384)

    def plan(self, sequences: Encoded) -> list[Batch]:
        if not self._buckets:
            return list(batches_by_length(sequences, self.most_tokens))
        # Each class keeps its smallest bucket, or some texts would have none.
        smallest = {bucket.longest: bucket for bucket in reversed(self._buckets)}
        usable = [
            b for b in self._buckets if b.tokens <= self.most_tokens or b == smallest[b.longest]
        ]
        return list(fill_buckets(sequences, usable))

    def run(self, lane: Lane, sequences: Encoded, batch: Batch, feed: Feed) -> Scored:
        try:
            return [(batch, lane.run(batch.shape, feed))]
        except MemoryError as error:
            self.most_tokens = min(self.most_tokens, batch.shape.tokens // 2)
            own = _select(sequences, batch)
            smaller = self.plan(own)
            if smaller[0].shape == batch.shape:
                raise DeviceError(
                    f"the GPU has no memory for even the smallest batch: {error}"
                ) from error
        parts = (self.run(lane, own, part, self.feed(part, own)) for part in smaller)
        return [(batch, in_input_order([scored for part in parts for scored in part]))]


def _select(sequences: Encoded, batch: Batch) -> Encoded:
    packed = batch.packed(sequences)
    return Encoded(packed["ids"], packed["starts"][: len(batch.rows) + 1].astype(np.int64))


def _serve(
    open_lane: Callable[[], Lane],
    opened: Future[None],
    jobs: SimpleQueue[Job | None],
    planner: _Planner,
) -> None:
    try:
        lane = open_lane()
    except BaseException as error:
        return opened.set_exception(error)
    opened.set_result(None)
    while job := jobs.get():
        sequences, batch, feed, future = job
        try:
            future.set_result(planner.run(lane, sequences, batch, feed))
        except BaseException as error:
            future.set_exception(error)


def _stop(jobs: SimpleQueue[Job | None], threads: list[threading.Thread]) -> None:
    for _ in threads:
        jobs.put(None)
    for thread in threads:
        if thread is not threading.current_thread():
            thread.join()
