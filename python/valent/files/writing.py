"""Writes batches of input rows with their results."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .formats import Batch, compression_of, connect

# What a spreadsheet would run: a formula, or a sign that leads to a function call or a link.
_FORMULA = r"^\s*(=|[-+@][-+*/^&=@(\s\d.]*([A-Za-z_][\w.]*\(|[A-Za-z_][\w.]*\|.*!|'.*'!|\[.*\].*!))"

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


class Writer:
    """`escaped` counts the cells given an apostrophe so that a spreadsheet shows them as text."""

    def __init__(self, stream: BinaryIO, kind: str, verbatim: bool, stack: ExitStack) -> None:
        self.escaped = 0
        self._stream, self._kind, self._verbatim, self._stack = stream, kind, verbatim, stack
        self._started = False
        self._parquet: Any = None
        if kind != "parquet":
            self._engine = stack.enter_context(connect())
            self._piece = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="valent-")), "piece"
            )

    def write(self, batch: Batch, results: pa.Table) -> None:
        if batch.json_lines is not None:
            added = self._render(results, "FORMAT json").decode().split("\n")
            joined = (
                f"{line[:-1]}{',' if line[1:-1].strip() else ''}{more[1:]}\n"
                for line, more in zip(batch.json_lines, added, strict=False)
            )
            self._stream.write("".join(joined).encode())
        else:
            table = batch.rows
            for name in results.column_names:
                table = table.append_column(name, results[name])
            self._write_table(table)
        self._started = True
        self._stream.flush()

    def _write_table(self, table: pa.Table) -> None:
        if self._kind == "parquet":
            from pyarrow.parquet import ParquetWriter

            self._parquet = self._parquet or self._stack.enter_context(
                ParquetWriter(self._stream, table.schema)
            )
            self._parquet.write_table(table)
        elif self._kind == "jsonl":
            self._stream.write(self._render(table, "FORMAT json"))
        else:
            # The header goes as a row, since DuckDB would rename blank and repeated names.
            if not self._started:
                self._write_cells(
                    [pa.array([name or None], pa.string()) for name in table.column_names]
                )
            self._write_cells(table.columns)

    def _write_cells(self, columns: list[Any]) -> None:
        table = pa.table({f"c{index}": self._defuse(cells) for index, cells in enumerate(columns)})
        delimiter = "\t" if self._kind == "tsv" else ","
        self._stream.write(
            self._render(table, f"FORMAT csv, HEADER false, DELIMITER '{delimiter}'")
        )

    def _defuse(self, cells: Any) -> Any:
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if self._verbatim or kind not in _TEXT_TYPES:
            return cells
        cells = cells.cast(pa.binary() if "binary" in str(kind) else pa.string())
        risky = pc.match_substring_regex(cells, _FORMULA)
        if not (count := pc.sum(risky).as_py()):
            return cells
        self.escaped += count
        return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)

    def _render(self, table: pa.Table, options: str) -> bytes:
        try:
            self._engine.register("piece", table)
            self._engine.execute(
                f"COPY piece TO ? ({options}, USE_TMP_FILE false)", [str(self._piece)]
            )
        except duckdb.Error as error:
            raise InputError(f"cannot write these rows as {self._kind}: {error}") from error
        return self._piece.read_bytes()


@contextmanager
def open_writer(path: str | None, kind: str, verbatim: bool) -> Iterator[Writer]:
    """Without a path it writes to standard output. A file appears only when it is whole."""
    with ExitStack() as stack:
        stream = sys.stdout.buffer if path is None else stack.enter_context(_whole_file(Path(path)))
        if path and (codec := compression_of(path)):
            stream = stack.enter_context(pa.CompressedOutputStream(stream, codec))
        yield Writer(stream, kind, verbatim, stack)


@contextmanager
def _whole_file(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
