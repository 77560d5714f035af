"""Scores files: every input row and column comes back, in order, with the results added."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from .. import __version__, _core
from ..errors import InputError, TextTypeError
from ..model import Model
from ..results import Results
from ..texts import as_texts
from .formats import Batch, Reading, Table, format_of, stop_at, suffix_of
from .output import Output, Tally, open_output
from .places import Place, find_inputs, is_same, shown
from .reading import kind_of_input, open_table
from .scoring import rows_of, score_in_steps
from .writing import Encoder

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str]
    output: str | None = None
    column: str | None = None
    input_format: str | None = None
    output_format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    prefix: str = "sentiment"
    probs: bool = False
    verbatim: bool = False
    rejects: str | None = None

    @cached_property
    def places(self) -> list[Place]:
        return find_inputs(self.inputs, [name for name in (self.output, self.rejects) if name])

    @property
    def reading(self) -> Reading:
        return Reading(self.column, self.input_format, self.encoding, self.sheet)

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
        _ = self.kind

    def identity(self, models: Sequence[Model]) -> str | None:
        """A digest of all that decides the output; None where that cannot be known."""
        if not all(place.stamp for place in self.places) or not all(m.folder for m in models):
            return None
        facts: list[Any] = [__version__, _core.active_isa(), self, self.places, os.getcwd()]
        for model in models:
            files = sorted(path for path in Path(model.folder or "").rglob("*") if path.is_file())
            # The output itself may lie in a model's folder.
            stamps = [
                (path, path.stat().st_size, path.stat().st_mtime_ns)
                for path in files
                if ".valent/" not in str(path)
            ]
            facts += [model, model.labels, getattr(model, "threshold", None), stamps]
        return hashlib.sha256(os.fsencode(repr(facts))).hexdigest()

    def run(self, models: Sequence[Model], say: Callable[[str], None]) -> None:
        started = time.perf_counter()
        with ExitStack() as stack:
            output = stack.enter_context(open_output(self.output, self.kind, self.identity(models)))
            resumed = output.tally.rows
            if resumed:
                say(f"resuming after row {resumed:,}")
            run = _Run(self, models, output, say, stack)
            run.score_all()
        _summarize(output.tally, resumed, time.perf_counter() - started, run.notes(), say)


class _Run:
    """One thread reads the next batch and one writes the last, while the caller's scores."""

    def __init__(
        self,
        job: Job,
        models: Sequence[Model],
        output: Output,
        say: Callable[[str], None],
        stack: ExitStack,
    ) -> None:
        self._job, self._models, self._output, self._say = job, models, output, say
        self._encoder = Encoder(job.kind, job.verbatim, stack)
        self._rejects = stack.enter_context(Path(job.rejects).open("w")) if job.rejects else None  # noqa: SIM115
        self._rejected = self._blank_lines = 0
        self._to_skip = output.tally.rows
        self._columns: list[str] | None = None
        self._added = self._result_columns([model.score([]) for model in models]).column_names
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
                    self._score_table(
                        batches, f"{name}: in the column {table.text_column!r}", number
                    )
        self._written.result()

    def notes(self) -> Iterator[str]:
        if self._blank_lines:
            yield f"skipped {self._blank_lines:,} blank lines"
        if self._rejected:
            yield f"set {self._rejected:,} malformed rows aside in {self._job.rejects}"

    def _score_table(self, batches: Iterator[Batch], where: str, number: int) -> None:
        rows_before, done_before = 0, 0.0
        for batch in batches:
            try:
                batch = batch._replace(texts=as_texts(batch.texts))
            except TextTypeError as error:
                raise InputError(f"{where}, {error.counted_from(rows_before + 1)}") from None
            size, done = len(batch.texts), batch.done or 0
            skipped = min(size, self._to_skip)
            self._to_skip -= skipped
            rest = rows_of(batch, skipped, size)
            for first, end, results in (
                score_in_steps(rest.texts, self._models) if skipped < max(size, 1) else ()
            ):
                self._written.result()
                self._written = self._writer.submit(self._write, rows_of(rest, first, end), results)
                share = done_before + (done - done_before) * (skipped + end) / max(size, 1)
                self._bar.set_description_str(f"{self._output.tally.rows:,} rows", refresh=False)
                self._bar.update(number + share - self._bar.n)
            self._blank_lines += batch.blank_lines
            rows_before, done_before = rows_before + size, done

    def _write(self, batch: Batch, results: list[Results]) -> None:
        tally, escaped = self._output.tally, self._encoder.escaped
        if not len(batch.texts) and tally.size:
            return
        data = self._encoder.encode(
            batch, self._result_columns(results), not tally.size, tally.rows
        )
        counts = np.bincount(results[0].codes + 1).tolist()
        labels = Counter(dict(zip(("no label", *results[0].labels), counts, strict=False)))
        self._output.append(data, len(batch.texts), self._encoder.escaped - escaped, labels)

    def _reject(self, name: str, line: int, cause: str, row: str) -> None:
        self._rejected += 1
        print(
            json.dumps({"file": name, "line": line, "cause": cause, "row": row}), file=self._rejects
        )

    def _check_columns(self, name: str, table: Table) -> None:
        if self._columns is None and self._job.column is None and table.columns != ["text"]:
            self._say(f"{name}: scoring the column {table.text_column!r}")
        if table.header_line > 1:
            self._say(f"{name}: the header is on line {table.header_line}")
        self._columns = self._columns or table.columns
        if table.columns != self._columns and self._job.kind not in ("json", "jsonl"):
            raise InputError(
                f"{name}: its columns differ from the first file's: {', '.join(self._columns)}"
            )
        for column in table.columns:
            if column.lower() in map(str.lower, self._added):
                raise InputError(
                    f"{name} has a column {column!r} already; rename ours with --prefix"
                )

    def _result_columns(self, results: Sequence[Results]) -> pa.Table:
        columns: dict[str, pa.ChunkedArray] = {}
        for model, scored in zip(self._models, results, strict=True):
            prefix = self._job.prefix + (f"_{Path(model.name).name}" if results[1:] else "")
            table = scored.to_arrow(self._job.probs)
            columns |= {f"{prefix}_{name}": table[name] for name in table.column_names}
        return pa.table(columns)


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
        f", {label} {count / tally.rows:.1%}" for label, count in tally.labels.most_common(8)
    )
    rate = (tally.rows - resumed) / seconds
    say(f"scored {tally.rows:,} rows in {seconds:.1f} s ({rate:,.0f} a second){shares}")
    for note in notes:
        say(note)
    if tally.escaped:
        say(f"escaped {tally.escaped:,} cells that a spreadsheet would run (see --verbatim)")
