"""The one concept: a Model turns a column of texts into Results."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError
from .labels import Labels
from .manifest import NOTICE, write_folder
from .results import Result, Results
from .scripts import ScriptWarning, unreadable
from .spans import split_at, with_mixed
from .texts import as_texts, is_single

if TYPE_CHECKING:
    from .explanation import Explanation

T = TypeVar("T")
Steps = Generator[None, None, Results]
CHARACTERS_PER_TOKEN = 4
_ROWS_PER_SAMPLE = 16  # in the check for scripts


def runs_within(ends: NDArray[np.int64], budget: int) -> Iterator[tuple[int, int]]:
    """Cuts items, given their cumulative costs, into runs that cost about `budget` each."""
    cuts = np.flatnonzero(np.diff(ends // budget)) + 1
    return pairwise([0, *cuts.tolist(), len(ends)])


def finish(steps: Generator[None, None, T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        outcome: T = stop.value
        return outcome


class Model(ABC):
    """Safe to share between threads, to fork with, and to pickle."""

    name = "model"
    task = "sentiment"  # names the columns that it adds to a table
    folder: Path | None = None  # where it was loaded from
    labels: Labels
    scripts: Sequence[str] | None = None  # that it can read, where that is known
    notice = ""  # the licence that goes with its files
    takes_target = needs_target = False
    device = "cpu"
    backend = "native"
    precision = "fp32"
    threads: int
    #: A batch of this many tokens runs at full speed, and still ends soon.
    batch_tokens: int
    #: Models with the same one can go through `score_with` together.
    shared_work: object = None
    #: Of a model that `train` has just returned: how it did on the rows held out.
    validation: Any = None
    _reload: Callable[[], "Model"] | None = None

    def score(self, texts: Any, target: Any = None, level: str = "text") -> Any:
        """A str gives one Result. Any column of texts gives Results, in the same order.

        `target` is one str for all texts, or a column. `level="sentence"`, and aspects that are
        found, give Results with any number of rows for each text.
        """
        single = is_single(texts)
        column = self.prepare((texts,) if single else texts, target)
        results = finish(self.score_at_level(level, column, None))
        # A small call has no time to spare, and a Texts comes from a job that looks for itself.
        if len(column) >= _ROWS_PER_SAMPLE and not isinstance(texts, _core.Texts):
            sample = min(len(column) // _ROWS_PER_SAMPLE + 4, 200)
            if message := unreadable(column.count_scripts(sample), self.scripts):
                warnings.warn(f"{self.name}: {message}", ScriptWarning, stacklevel=2)
        return results.of_text(0) if single else results

    def explain(self, text: str, target: str | None = None) -> "Explanation":
        """Which spans of the text counted, how much, and why."""
        from .occlusion import explain_by_occlusion

        return explain_by_occlusion(self, text, target)

    def prepare(self, texts: Any, target: Any) -> _core.Texts:
        """A column of texts, with their targets."""
        column = as_texts(texts)
        if target is not None and not self.takes_target:
            raise InputError(f"{self.name} takes no target; aspect and stance do")
        if target is not None:
            return column.with_targets(as_texts(target), isinstance(target, str))
        if self.needs_target and not column.has_targets:
            raise InputError(
                f"{self.name} needs a target: pass target=, --target or --target-column"
            )
        return column

    def cost(self, texts: _core.Texts) -> int:
        """About how many tokens the texts hold, without tokenizing them."""
        return texts.total_size() // CHARACTERS_PER_TOKEN + 2 * len(texts)

    @abstractmethod
    def score_in_steps(self, texts: _core.Texts, budget: int | None) -> Steps:
        """Scores as `score` does, but yields after each piece of about `budget` tokens."""

    def score_at_level(self, level: str, texts: _core.Texts, budget: int | None) -> Steps:
        if level == "text":
            return (yield from self.score_in_steps(texts, budget))
        sentences = split_at(level, texts, self.threads)
        results = yield from self.score_in_steps(pieces := sentences.texts(), budget)
        if results.texts is None:
            results = results.with_columns({"sentence": np.array(pieces.to_list(), object)})
        return with_mixed(sentences.place(results))

    def score_with(
        self, others: Sequence[Self], texts: _core.Texts, budget: int | None
    ) -> Generator[None, None, list[Results]]:
        """This model's results, and those of others that share its work."""
        return [(yield from self.score_in_steps(texts, budget))]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a folder that `valent.load` opens anywhere."""
        write_folder(Path(folder), lambda staged: self._write(staged) | self.write_common(staged))

    def write_common(self, folder: Path) -> dict[str, Any]:
        if self.notice:
            (folder / NOTICE).write_text(self.notice, encoding="utf-8")
        labels = self.labels
        facts = {
            "dimensions": labels.dimensions,
            "thresholds": labels.thresholds,
            "scripts": self.scripts,
        }
        return {"task": self.task, "labels": labels} | {k: v for k, v in facts.items() if v}

    def __reduce__(self) -> tuple[Any, ...]:
        if self._reload is not None:
            return self._reload, ()
        from .pickling import pack, unpack

        return unpack, (pack(self), self.name)

    def __repr__(self) -> str:
        return f"<valent.Model {self.name}: {self.backend}, {self.precision}, on {self.device}>"

    def split(self, texts: _core.Texts, budget: int) -> Iterator[_core.Texts]:
        """Runs of whole texts that cost about `budget` each; at least one."""
        if self.cost(texts) <= budget:
            return iter((texts,))
        ends = np.cumsum(texts.sizes() // CHARACTERS_PER_TOKEN + 2)
        return (texts.slice(first, end) for first, end in runs_within(ends, budget))

    def _run_like(self, inner: "Model") -> None:
        """For a model made of others: takes over where and how the slowest of them runs."""
        self.device, self.backend, self.precision = inner.device, inner.backend, inner.precision
        self.threads, self.batch_tokens = inner.threads, inner.batch_tokens

    @abstractmethod
    def _write(self, folder: Path) -> dict[str, Any]:
        """Writes the model's files, and returns its manifest."""


class OnePassModel(Model):
    """A model that the core runs from text to verdict."""

    batch_tokens = 1 << 18

    def __init__(self, scorer: _core.Scorer, labels: Labels, threads: int) -> None:
        self.scorer = scorer
        self.labels = labels
        self.threads = threads
        self._single_call = scorer.single_call(labels, Result)

    def score(self, texts: Any, target: Any = None, level: str = "text") -> Any:
        if isinstance(texts, str) and target is None and level == "text":
            return self._single_call(texts)
        return super().score(texts, target, level)

    def score_in_steps(self, texts: _core.Texts, budget: int | None) -> Steps:
        parts: list[Results] = []
        for piece in self.split(texts, budget) if budget else (texts,):
            if parts:
                yield
            parts.append(Results(self.labels, *self.scorer.score(piece, self.threads)))
        return Results.join(parts)
