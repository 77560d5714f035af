"""Turns scored batches into bytes that can be appended, and those bytes into the final file.

CSV, TSV and JSON Lines are appended as they are. Parquet, Arrow and xlsx cannot be appended to
after a kill, so their rows wait as Arrow streams, one for each batch, until the job ends.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .formats import Batch, connect
from .xlsx import check_fits, write_xlsx

APPENDABLE = ("csv", "tsv", "jsonl")
# What a spreadsheet would run: a formula, or a sign that leads to a function call or a link.
_FORMULA = r"^\s*(=|[-+@][-+*/^&=@(\s\d.]*([A-Za-z_][\w.]*\(|[A-Za-z_][\w.]*\|.*!|'.*'!|\[.*\].*!))"
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())
_GROUP_ROWS = 1 << 16


class Encoder:
    """`escaped` counts the cells given an apostrophe so that a spreadsheet shows them as text."""

    def __init__(self, kind: str, verbatim: bool, stack: ExitStack) -> None:
        self.escaped = 0
        self._kind, self._verbatim = kind, verbatim
        self._engine = stack.enter_context(connect())
        self._piece = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="valent-")), "piece"
        )

    def encode(self, batch: Batch, results: pa.Table, is_first: bool, rows_before: int) -> Any:
        if batch.json_lines is not None:
            added = self._render(results, "FORMAT json").decode().split("\n")
            pairs = zip(batch.json_lines, added, strict=False)
            return "".join(
                f"{line[:-1]}{',' if line[1:-1].strip() else ''}{more[1:]}\n"
                for line, more in pairs
            ).encode()
        table = batch.rows
        for name in results.column_names:
            table = table.append_column(name, results[name])
        if self._kind in ("json", "jsonl"):
            return self._render(table, "FORMAT json")
        if self._kind in ("csv", "tsv"):
            # The header goes as a row, since DuckDB would rename blank and repeated names.
            names = [pa.array([name or None], pa.string()) for name in table.column_names]
            return (self._delimited(names) if is_first else b"") + self._delimited(table.columns)
        if self._kind == "xlsx":
            check_fits(table, rows_before)
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue()

    def _delimited(self, columns: list[Any]) -> bytes:
        table = pa.table({f"c{index}": self._defuse(cells) for index, cells in enumerate(columns)})
        delimiter = "\t" if self._kind == "tsv" else ","
        return self._render(table, f"FORMAT csv, HEADER false, DELIMITER '{delimiter}'")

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
        except duckdb.IOException as error:
            raise OSError(str(error)) from error
        except duckdb.Error as error:
            raise InputError(f"cannot write these rows as {self._kind}: {error}") from error
        data = self._piece.read_bytes()
        self._piece.unlink()  # overwriting would make some file systems flush it to the disk
        return data


def finish_file(appended: Path, kind: str, compression: str | None) -> Path:
    """The finished file, beside `appended`. Its bytes do not depend on where the batches ended."""
    finished = appended if kind in APPENDABLE else appended.with_name("finished")
    if kind == "json":
        _write_json_array(appended, finished)
    elif kind == "xlsx":
        write_xlsx(_row_groups(appended), finished)
    elif kind in ("parquet", "arrow"):
        from pyarrow.parquet import ParquetWriter

        groups = _row_groups(appended)
        first = next(groups)
        # Only Arrow's streaming format lets a column's dictionary change between batches.
        has_dictionary = "dictionary<" in str(first.schema.types)
        new_arrow = pa.ipc.new_stream if has_dictionary else pa.ipc.new_file
        with (ParquetWriter if kind == "parquet" else new_arrow)(
            str(finished), first.schema
        ) as writer:
            for group in chain([first], groups):
                writer.write_table(group)
    if not compression:
        return finished
    compressed = appended.with_name("compressed")
    with (
        finished.open("rb") as source,
        pa.CompressedOutputStream(str(compressed), compression) as target,
    ):
        shutil.copyfileobj(source, target, 1 << 20)
    return compressed


def _write_json_array(lines: Path, path: Path) -> None:
    with lines.open("rb") as records, path.open("wb") as array:
        array.write(b"[")
        array.writelines(
            (b",\n" if number else b"\n") + record.rstrip() for number, record in enumerate(records)
        )
        array.write(b"\n]\n")


def _row_groups(appended: Path) -> Iterator[pa.Table]:
    """At least one."""
    schema = _common_schema(appended)
    waiting, written = [], False
    for table in _tables(appended):
        waiting.append(table if table.schema == schema else table.cast(schema))
        while sum(map(len, waiting)) >= _GROUP_ROWS:
            joined = pa.concat_tables(waiting)
            yield joined[:_GROUP_ROWS].combine_chunks()
            waiting, written = [joined[_GROUP_ROWS:]], True
    if not written or any(len(table) for table in waiting):
        yield pa.concat_tables(waiting).combine_chunks()


def _common_schema(appended: Path) -> pa.Schema:
    """Where several inputs disagree on a column's type, the wider one holds."""
    schemas = list(dict.fromkeys(table.schema.remove_metadata() for table in _tables(appended)))
    try:
        common = pa.unify_schemas(schemas, promote_options="permissive") if schemas[1:] else None
    except pa.ArrowException as error:
        raise InputError(f"the inputs' columns have different types: {error}") from error
    return common or next(_tables(appended)).schema


def _tables(appended: Path) -> Iterator[pa.Table]:
    with pa.OSFile(str(appended)) as source:
        while source.tell() < source.size():
            yield pa.ipc.open_stream(source).read_all()
