"""Scores files: every input row and column comes back, in order, with the results added."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import __version__, _core
from ..errors import InputError, TextTypeError
from ..model import Model
from ..results import Results
from ..scripts import unreadable
from ..texts import as_texts
from .columns import find_column
from .formats import Batch, Reading, Table, format_of, stop_at, suffix_of
from .output import Output, Tally, open_output
from .places import Place, find_inputs, is_same, shown
from .reading import kind_of_input, open_table
from .scoring import PLACES, lined_up, rows_of, score_in_steps
from .writing import Encoder

_NO_LABEL = "no label"
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str]
    output: str | None = None
    reading: Reading = field(default_factory=Reading)
    output_format: str | None = None
    target: str | None = None
    target_column: str | None = None
    level: str = "text"
    prefix: str | None = None
    probs: bool = False
    verbatim: bool = False
    rejects: str | None = None

    @cached_property
    def places(self) -> list[Place]:
        return find_inputs(self.inputs, [name for name in (self.output, self.rejects) if name])

    @cached_property
    def kind(self) -> str:
        if self.output_format:
            return self.output_format
        if self.output and suffix_of(shown(self.output)):
            return format_of(shown(self.output)).replace("txt", "tsv")
        first = kind_of_input(self.places[0].name, self.reading)
        return first if first in ("tsv", "json", "jsonl") else "csv"

    def check(self) -> None:
        """Finds the mistakes that need no model, before one is downloaded."""
        taken = [place.name for place in self.places]
        for name in taken:
            kind_of_input(name, self.reading)
        for written in filter(None, (self.output, self.rejects)):
            if any(is_same(name, written) for name in taken):
                raise InputError(f"{shown(written)} is also an input or an output; choose another")
            taken.append(written)
        if self.output and os.path.isdir(self.output):
            raise InputError(f"{self.output} is a folder; name the file to write")
        if self.target is not None and self.target_column:
            raise InputError("give either --target or --target-column")
        _ = self.kind

    def identity(self, whole: Model) -> str | None:
        """A digest of all that decides the output; None where that cannot be known."""
        models = getattr(whole, "parts", {"": whole}).values()
        if not all(place.stamp for place in self.places) or not all(m.folder for m in models):
            return None
        options = asdict(self) | {"reading": self.reading._asdict() | {"malformed": None}}
        facts: list[Any] = [
            __version__,
            _core.active_isa(),
            sorted(options.items()),
            self.places,
            os.getcwd(),
        ]
        for model in models:
            files = sorted(path for path in Path(model.folder or "").rglob("*") if path.is_file())
            # The output itself may lie in a model's folder.
            stamps = [
                (path, path.stat().st_size, path.stat().st_mtime_ns)
                for path in files
                if ".valent/" not in str(path)
            ]
            facts += [model, model.labels, stamps]
            facts += [getattr(model, name, None) for name in ("threshold", "categories")]
        return hashlib.sha256(os.fsencode(repr(facts))).hexdigest()

    def run(self, model: Model, say: Callable[[str], None]) -> None:
        started = time.perf_counter()
        with ExitStack() as stack:
            output = stack.enter_context(open_output(self.output, self.kind, self.identity(model)))
            resumed = output.tally.rows
            if resumed:
                say(f"resuming after row {resumed:,}")
            run = _Run(self, model, output, say, stack)
            run.score_all()
        _summarize(output.tally, resumed, time.perf_counter() - started, run.notes(), say)


class _Run:
    """One thread reads the next batch and one writes the last, while the caller's scores."""

    def __init__(
        self,
        job: Job,
        model: Model,
        output: Output,
        say: Callable[[str], None],
        stack: ExitStack,
    ) -> None:
        self._job, self._model, self._output, self._say = job, model, output, say
        self._encoder = Encoder(job.kind, job.verbatim, stack)
        self._rejects = stack.enter_context(Path(job.rejects).open("w")) if job.rejects else None  # noqa: SIM115
        self._rejected = self._blank_lines = 0
        self._to_skip = output.tally.rows
        self._columns: list[str] | None = None
        self._scripts: Counter[str] = Counter()
        nothing = model.score([], [] if job.target_column else job.target, job.level)
        self._own_names = nothing.to_arrow(job.probs).column_names
        self._bar = stack.enter_context(
            tqdm(total=len(job.places), bar_format=_BAR, disable=None, leave=False, delay=0.5)
        )
        self._writer = stack.enter_context(ThreadPoolExecutor(1))
        self._written: Future[None] = self._writer.submit(lambda: None)

    def score_all(self) -> None:
        for number, place in enumerate(self._job.places):
            name = shown(place.name)
            malformed = partial(self._reject, name) if self._rejects else stop_at
            reading = self._job.reading._replace(
                keep_json=self._job.kind in ("json", "jsonl"), malformed=malformed
            )
            with open_table(place.name, reading) as table:
                self._check_columns(name, table)
                # A thread that waits on a pipe could not be stopped.
                with closing(_read_ahead(table.batches, bool(place.stamp))) as batches:
                    self._score_table(batches, name, table, number)
        self._written.result()

    def notes(self) -> Iterator[str]:
        if message := unreadable(self._scripts, self._model.scripts):
            yield message
        if self._blank_lines:
            yield f"skipped {self._blank_lines:,} blank lines"
        if self._rejected:
            yield f"set {self._rejected:,} malformed rows aside in {self._job.rejects}"

    def _score_table(self, batches: Iterator[Batch], name: str, table: Table, number: int) -> None:
        rows_before, done_before = 0, 0.0
        for batch in batches:
            batch = batch._replace(texts=self._texts(batch, name, table, rows_before))
            self._scripts.update(batch.texts.count_scripts(100))
            size, done = len(batch.texts), batch.done or 0
            skipped = min(size, self._to_skip)
            self._to_skip -= skipped
            rest = rows_of(batch, skipped, size)
            for first, end, results in (
                score_in_steps(rest.texts, self._model, self._job.level)
                if skipped < max(size, 1)
                else ()
            ):
                self._written.result()
                self._written = self._writer.submit(self._write, rows_of(rest, first, end), results)
                share = done_before + (done - done_before) * (skipped + end) / max(size, 1)
                self._bar.set_description_str(f"{self._output.tally.rows:,} rows", refresh=False)
                self._bar.update(number + share - self._bar.n)
            self._blank_lines += batch.blank_lines
            rows_before, done_before = rows_before + size, done

    def _texts(self, batch: Batch, name: str, table: Table, rows_before: int) -> _core.Texts:
        column = table.text_column
        targets: Any = self._job.target
        try:
            texts = as_texts(batch.texts)
            if self._job.target_column:
                index = find_column(table.columns, self._job.target_column, "--target-column")
                column, lines = table.columns[index], batch.json_lines
                targets = (
                    batch.rows[index]
                    if lines is None
                    else [json.loads(line).get(column) for line in lines]
                )
            return self._model.prepare(texts, targets)
        except TextTypeError as error:
            raise InputError(
                f"{name}: in the column {column!r}, {error.counted_from(rows_before + 1)}"
            ) from None

    def _write(self, batch: Batch, results: Results) -> None:
        tally, escaped = self._output.tally, self._encoder.escaped
        if not len(batch.texts) and tally.size:
            return
        rows, added = lined_up(batch, results, results.to_arrow(self._job.probs), tally.rows)
        data = self._encoder.encode(
            rows, added.rename_columns(self._added), not tally.size, tally.labels.total()
        )
        counts = np.bincount(results.codes + 1).tolist()
        labels = Counter(dict(zip((_NO_LABEL, *results.labels), counts, strict=False)))
        labels[_NO_LABEL] += len(added) - len(results)
        self._output.append(data, len(batch.texts), self._encoder.escaped - escaped, labels)

    def _reject(self, name: str, line: int, cause: str, row: str) -> None:
        self._rejected += 1
        print(
            json.dumps({"file": name, "line": line, "cause": cause, "row": row}), file=self._rejects
        )

    def _check_columns(self, name: str, table: Table) -> None:
        if self._columns is None and self._job.reading.column is None and table.columns != ["text"]:
            self._say(f"{name}: scoring the column {table.text_column!r}")
        if table.header_line > 1:
            self._say(f"{name}: the header is on line {table.header_line}")
        if self._columns is None:
            self._columns, self._added = table.columns, self._added_names(table.columns)
        if table.columns != self._columns and self._job.kind not in ("json", "jsonl"):
            raise InputError(
                f"{name}: its columns differ from the first file's: {', '.join(self._columns)}"
            )
        for column in table.columns:
            if column.lower() in map(str.lower, self._added):
                raise InputError(
                    f"{name} has a column {column!r} already; rename ours with --prefix"
                )

    def _added_names(self, columns: list[str]) -> list[str]:
        """Row, start and end go without a prefix, unless the input has such a column."""
        prefix = self._job.prefix or self._model.task
        bare = () if {column.lower() for column in columns} & set(PLACES) else PLACES
        return [
            name if name in bare or not (prefix or name in PLACES) else f"{prefix or 'span'}_{name}"
            for name in self._own_names
        ]


def _read_ahead(batches: Iterator[Batch], threaded: bool) -> Generator[Batch, None, None]:
    if not threaded:
        yield from batches
        return
    with ThreadPoolExecutor(1) as reader:
        upcoming = reader.submit(next, batches, None)
        while (batch := upcoming.result()) is not None:
            upcoming = reader.submit(next, batches, None)
            yield batch


def _summarize(
    tally: Tally, resumed: int, seconds: float, notes: Iterator[str], say: Callable[[str], None]
) -> None:
    shares = "".join(
        f", {label} {count / tally.labels.total():.1%}"
        for label, count in tally.labels.most_common(8)
    )
    rate = (tally.rows - resumed) / seconds
    say(f"scored {tally.rows:,} rows in {seconds:.1f} s ({rate:,.0f} a second){shares}")
    for note in notes:
        say(note)
    if tally.escaped:
        say(f"escaped {tally.escaped:,} cells that a spreadsheet would run (see --verbatim)")
