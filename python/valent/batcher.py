"""Dynamic batching: many callers with a text each get the speed of one bulk call."""

import asyncio
import atexit
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self

from ._core import Texts
from .errors import ClosedError, InputError, QueueFullError
from .model import Model, Steps
from .results import Results
from .texts import is_single


class _Request:
    __slots__ = ("cost", "future", "level", "single", "steps", "texts")

    def __init__(self, texts: Any, target: Any, level: str, model: Model) -> None:
        self.level = level
        self.single = is_single(texts)
        self.texts = model.prepare((texts,) if self.single else texts, target)
        self.cost = model.cost(self.texts)
        self.future: Future[Any] = Future()
        self.steps: Steps | None = None

    @property
    def kind(self) -> tuple[bool, str]:
        """Requests of one kind can share a batch."""
        return self.texts.has_targets, self.level

    def settle(self, outcome: Any, first: int = 0) -> None:
        """Takes an exception, or its rows of `outcome`."""
        if not self.future.set_running_or_notify_cancel():
            return
        if isinstance(outcome, BaseException):
            self.future.set_exception(outcome)
        elif self.single:
            self.future.set_result(outcome.of_text(first))
        else:
            self.future.set_result(outcome.of_texts(first, first + len(self.texts)))


class Batcher:
    """Batches requests to any Model, from threads and asyncio.

    There is no timer: an idle model takes a request at once, and what arrives meanwhile forms the
    next batch, in order of arrival, up to `max_batch_tokens`. Larger requests take turns with each
    other and with those batches, a piece at a time. At most `max_queue` requests wait; beyond that,
    or beyond `max_queue_tokens` in either class, a request is refused with QueueFullError.
    `on_batch` is told the number of texts in each batch.
    """

    def __init__(
        self,
        model: Model,
        *,
        max_batch_tokens: int | None = None,
        max_queue: int = 65_536,
        max_queue_tokens: int = 1 << 25,
        on_batch: Callable[[int], None] | None = None,
    ) -> None:
        self.model = model
        self._budget = model.batch_tokens if max_batch_tokens is None else max_batch_tokens
        if min(self._budget, max_queue, max_queue_tokens) < 1:
            raise InputError("a batcher's limits must be at least 1")
        self._max_queue, self._max_queue_tokens = max_queue, max_queue_tokens
        self._on_batch = on_batch or (lambda size: None)
        self._closed = False
        self._reset()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._changed = threading.Condition(threading.Lock())
        self._small: deque[_Request] = deque()
        self._large: deque[_Request] = deque()
        self._tokens = [0, 0]  # waiting in small and in large requests
        self._busy = False
        self._worker: threading.Thread | None = None

    @property
    def queue_depth(self) -> int:
        return len(self._small) + len(self._large)

    def submit(self, texts: Any, target: Any = None, level: str = "text") -> Future[Any]:
        """A Future of what `model.score` gives. Cancelling it withdraws the request."""
        self._notice_fork()
        request = _Request(texts, target, level, self.model)
        with self._changed:
            self._enqueue(request)
        return request.future

    def score(self, texts: Any, target: Any = None, level: str = "text") -> Any:
        # An idle model runs on the caller's thread, which saves waking two threads.
        if isinstance(texts, str) and len(texts) <= self._budget and self._take_idle_model():
            try:
                self._on_batch(1)
                return self.model.score(texts, target, level)
            finally:
                with self._changed:
                    self._busy = False
                    if self.queue_depth or self._closed:
                        self._changed.notify_all()
        return self.submit(texts, target, level).result()

    async def ascore(self, texts: Any, target: Any = None, level: str = "text") -> Any:
        return await asyncio.wrap_future(self.submit(texts, target, level))

    def close(self) -> None:
        """Refuses new requests, and returns when the accepted ones are answered."""
        self._notice_fork()
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if self._worker and self._worker is not threading.current_thread():
            self._worker.join()
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _notice_fork(self) -> None:
        if self._process != os.getpid():  # the queue and the worker stayed with the parent
            self._reset()

    def _take_idle_model(self) -> bool:
        self._notice_fork()
        with self._changed:
            idle = not (self._busy or self._closed or self._small or self._large)
            self._busy |= idle
        return idle

    def _enqueue(self, request: _Request) -> None:
        if self._closed:
            raise ClosedError("the batcher is closed")
        is_large = request.cost > self._budget
        waiting = self._tokens[is_large]
        if self.queue_depth >= self._max_queue or (
            waiting and waiting + request.cost > self._max_queue_tokens
        ):
            raise QueueFullError(f"the queue is full, with {self.queue_depth} requests waiting")
        (self._large if is_large else self._small).append(request)
        self._tokens[is_large] += request.cost
        if self._worker is None:
            self._worker = threading.Thread(target=self._work, name="valent-batcher", daemon=True)
            self._worker.start()
            atexit.register(self.close)  # a daemon thread must not be inside the core at exit
        if not self._busy:
            self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: not self._busy and (self.queue_depth or self._closed)
                )
                if not self.queue_depth:
                    return
                self._busy = True
                batch = self._next_batch()
            self._run(batch)
            if self._large:
                self._advance(self._large[0])
            with self._changed:
                self._busy = False

    def _next_batch(self) -> list[_Request]:
        batch: list[_Request] = []
        room = self._budget
        while self._small and self._small[0].cost <= room:
            if batch and batch[0].kind != self._small[0].kind:
                break
            request = self._small.popleft()
            self._tokens[False] -= request.cost
            if request.future.cancelled():
                request.future.set_running_or_notify_cancel()
            else:
                batch.append(request)
                room -= request.cost
        return batch

    def _run(self, batch: list[_Request]) -> None:
        if not batch:
            return
        outcome: Results | BaseException
        try:
            texts = Texts.join([request.texts for request in batch])
            self._on_batch(len(texts))
            outcome = self.model.score(texts, None, batch[0].level)
        except BaseException as error:
            if len(batch) > 1:  # halving finds the request at fault, and spares the others
                self._run(batch[: len(batch) // 2])
                return self._run(batch[len(batch) // 2 :])
            outcome = error
        first = 0
        for request in batch:
            request.settle(outcome, first)
            first += len(request.texts)

    def _advance(self, request: _Request) -> None:
        """Scores one piece of the large request whose turn it is."""
        outcome: Results | BaseException | None = None
        if not request.future.cancelled():
            try:
                request.steps = request.steps or self.model.score_at_level(
                    request.level, request.texts, self._budget
                )
                next(request.steps)
                with self._changed:
                    return self._large.rotate(-1)
            except StopIteration as stop:
                outcome = stop.value
                self._on_batch(len(request.texts))
            except BaseException as error:
                outcome = error
        with self._changed:
            self._large.popleft()
            self._tokens[True] -= request.cost
        request.settle(outcome)
