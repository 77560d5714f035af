"""Scores files: every input row and column comes back, in order, with the results added."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from tqdm import tqdm

from ..errors import InputError, TextTypeError
from ..model import Model
from ..results import Results
from ..texts import as_texts
from .formats import Batch, Table, format_of
from .reading import open_table
from .writing import open_writer

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_BATCHES_PER_STEP = 16  # of a model's own, between two moves of the progress bar


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str]
    output: str | None = None
    column: str | None = None
    input_format: str | None = None
    output_format: str | None = None
    encoding: str = "utf-8"
    prefix: str = "sentiment"
    probs: bool = False
    verbatim: bool = False

    def format_of_input(self, path: str) -> str:
        if path == "-":
            return self.input_format or ("csv" if self.column else "txt")
        return self.input_format or format_of(path)

    def format_of_output(self) -> str:
        if self.output_format:
            return self.output_format
        if self.output and Path(self.output).suffix:
            return "tsv" if format_of(self.output) == "txt" else format_of(self.output)
        first = self.format_of_input(self.inputs[0])
        return first if first in ("tsv", "jsonl") else "csv"

    def check(self) -> None:
        """Finds the mistakes that need no model, before one is downloaded."""
        for path in self.inputs:
            if path != "-" and not os.path.exists(path):
                raise InputError(f"{path}: no such file")
            if os.path.isdir(path):
                raise InputError(f"{path} is a folder; name the files in it")
            self.format_of_input(path)
            source = os.fstat(0) if path == "-" else os.stat(path)
            if (
                self.output
                and os.path.isfile(self.output)
                and os.path.samestat(source, os.stat(self.output))
            ):
                raise InputError(f"{self.output} is also an input; choose another output")
        self.format_of_output()

    def run(self, models: Sequence[Model], say: Callable[[str], None]) -> None:
        kind, started, rows = self.format_of_output(), time.perf_counter(), 0
        columns = None
        with (
            open_writer(self.output, kind, self.verbatim) as writer,
            tqdm(
                total=len(self.inputs),
                bar_format=_BAR,
                disable=None,
                leave=False,
                delay=0.5,
                file=sys.stderr,
            ) as bar,
        ):
            for number, path in enumerate(self.inputs):
                with open_table(
                    path, self.format_of_input(path), self.column, self.encoding, kind == "jsonl"
                ) as table:
                    self._check_columns(table, columns if kind != "jsonl" else None, models)
                    columns = table.columns
                    if self.column is None and len(columns) > 1:
                        say(f"{path}: scoring the column {table.text_column!r}")
                    if table.header_line > 1:
                        say(f"{path}: the header is on line {table.header_line}")
                    for batch in _in_steps(table, models):
                        writer.write(
                            batch,
                            self._columns(models, [model.score(batch.texts) for model in models]),
                        )
                        rows += len(batch.texts)
                        bar.set_description_str(f"{rows:,} rows", refresh=False)
                        bar.update(number + (batch.done or 0) - bar.n)
        names = ", ".join(model.name for model in models)
        seconds = time.perf_counter() - started
        say(f"scored {rows:,} rows in {seconds:.1f} s with {names}")
        if writer.escaped:
            say(f"escaped {writer.escaped:,} cells that a spreadsheet would run (see --verbatim)")

    def _check_columns(
        self, table: Table, earlier: list[str] | None, models: Sequence[Model]
    ) -> None:
        if earlier not in (None, table.columns):
            raise InputError(
                f"its columns differ from the first file's: {', '.join(earlier or ())}"
            )
        ours = self._columns(models, [model.score([]) for model in models]).column_names
        for name in table.columns:
            if name.lower() in map(str.lower, ours):
                raise InputError(f"it has a column {name!r} already; rename ours with --prefix")

    def _columns(self, models: Sequence[Model], results: Sequence[Results]) -> pa.Table:
        columns: dict[str, pa.ChunkedArray] = {}
        for model, scored in zip(models, results, strict=True):
            prefix = self.prefix if len(models) == 1 else f"{self.prefix}_{Path(model.name).name}"
            table = scored.to_arrow(self.probs)
            columns |= {f"{prefix}_{name}": table[name] for name in table.column_names}
        return pa.table(columns)


def _in_steps(table: Table, models: Sequence[Model]) -> Iterator[Batch]:
    """Cuts the batches down to a second or so of the slowest model's work."""
    slowest = min(models, key=lambda model: model.batch_tokens)
    rows_before, done_before = 0, 0.0
    for batch in table.batches:
        try:
            texts = as_texts(batch.texts)
        except TextTypeError as error:
            raise InputError(
                f"in the column {table.text_column!r}, {error.counted_from(rows_before + 1)}"
            ) from None
        first = 0
        for piece in slowest.split(texts, _BATCHES_PER_STEP * slowest.batch_tokens):
            end = first + len(piece)
            done = batch.done and done_before + (batch.done - done_before) * end / max(
                1, len(texts)
            )
            lines = batch.json_lines and batch.json_lines[first:end]
            yield Batch(batch.rows.slice(first, end - first), piece, lines, done)
            first = end
        rows_before, done_before = rows_before + len(texts), batch.done or 0
