"""The one concept: a Model turns a column of texts into Results."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import ModelError
from .manifest import write_folder
from .results import Result, Results
from .texts import as_texts, is_single

Steps = Generator[None, None, Results]
CHARACTERS_PER_TOKEN = 4


def runs_within(ends: NDArray[np.int64], budget: int) -> Iterator[tuple[int, int]]:
    """Cuts items, given their cumulative costs, into runs that cost about `budget` each."""
    cuts = np.flatnonzero(np.diff(ends // budget)) + 1
    return pairwise([0, *cuts.tolist(), len(ends)])


def finish(steps: Steps) -> Results:
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        results: Results = stop.value
        return results


class Model(ABC):
    """Safe to share between threads, to fork with, and to pickle."""

    name = "model"
    folder: Path | None = None  # where it was loaded from
    labels: tuple[str, ...]
    device = "cpu"
    backend = "native"
    precision = "fp32"
    threads: int
    #: A batch of this many tokens runs at full speed, and still ends soon.
    batch_tokens: int
    _reload: Callable[[], "Model"] | None = None

    @overload
    def score(self, texts: str | None) -> Result: ...
    @overload
    def score(self, texts: Any) -> Any: ...
    def score(self, texts: Any) -> Any:
        """A str gives one Result. Any column of texts gives Results, in the same order."""
        if is_single(texts):
            return self._score(_core.Texts.from_iterable((texts,)))[0]
        return self._score(as_texts(texts))

    def cost(self, texts: _core.Texts) -> int:
        """About how many tokens the texts hold, without tokenizing them."""
        return texts.total_size() // CHARACTERS_PER_TOKEN + 2 * len(texts)

    def score_in_steps(self, texts: _core.Texts, budget: int) -> Steps:
        """Scores as `score` does, but yields after each piece of about `budget` tokens."""
        parts: list[Results] = []
        for piece in self.split(texts, budget):
            if parts:
                yield
            parts.append(self._score(piece))
        return Results.join(parts)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a folder that `valent.load` opens anywhere."""
        write_folder(Path(folder), self._write)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._reload is None:
            raise ModelError("save this model and load it again before pickling it")
        return self._reload, ()

    def __repr__(self) -> str:
        return f"<valent.Model {self.name}: {self.backend}, {self.precision}, on {self.device}>"

    def split(self, texts: _core.Texts, budget: int) -> Iterator[_core.Texts]:
        """Runs of whole texts that cost about `budget` each; at least one."""
        if self.cost(texts) <= budget:
            return iter((texts,))
        ends = np.cumsum(texts.sizes() // CHARACTERS_PER_TOKEN + 2)
        return (texts.slice(first, end) for first, end in runs_within(ends, budget))

    @abstractmethod
    def _score(self, texts: _core.Texts) -> Results: ...

    @abstractmethod
    def _write(self, folder: Path) -> dict[str, Any]:
        """Writes the model's files, and returns its manifest."""


class OnePassModel(Model):
    """A model that the core runs from text to verdict."""

    batch_tokens = 1 << 18

    def __init__(self, scorer: _core.Scorer, labels: tuple[str, ...], threads: int) -> None:
        self.scorer = scorer
        self.labels = labels
        self.threads = threads
        self._single_call = scorer.single_call(labels, Result)

    def score(self, texts: Any) -> Any:
        if isinstance(texts, str):
            return self._single_call(texts)
        return super().score(texts)

    def _score(self, texts: _core.Texts) -> Results:
        return Results(self.labels, *self.scorer.score(texts, self.threads))
