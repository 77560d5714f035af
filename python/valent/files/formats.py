"""File formats, and what their readers have in common."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, AnyStr, NamedTuple

from ..errors import InputError

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx")
FORMATS = (*OUTPUT_FORMATS, "txt")
_SUFFIXES = {name: name for name in FORMATS} | {
    "ndjson": "jsonl",
    "tab": "tsv",
    "pq": "parquet",
    "feather": "arrow",
    "arrows": "arrow",
    "ipc": "arrow",
    "text": "txt",
    "log": "txt",
}
BATCH_ROWS = 1 << 15
BATCH_BYTES = 2 << 20
LONGEST_ROW = 32 << 20  # bytes

Chunks = Iterator[tuple[AnyStr, float | None]]  # text or its UTF-8, and the share of the input read


def stop_at(line: int, cause: str, row: str) -> None:
    raise InputError(f"line {line} is malformed: {cause}")


class Reading(NamedTuple):
    """How to read a file. `malformed` gets a row's line, what is wrong with it, and its text."""

    column: str | None = None
    kind: str | None = None  # by default, the extension's
    encoding: str = "utf-8"
    sheet: str | None = None
    keep_json: bool = False  # JSON records come as their text, in place of columns
    malformed: Callable[[int, str, str], None] = stop_at


class Batch(NamedTuple):
    rows: "pa.Table"  # every input column, untouched
    texts: Any  # a column that a Model can score
    json_lines: list[str] | None = None  # see Reading.keep_json
    done: float | None = None  # the share of the input that has been read, where that is known
    blank_lines: int = 0  # skipped since the batch before


class Table(NamedTuple):
    columns: list[str]
    text_column: str
    batches: Iterator[Batch]  # at least one
    header_line: int = 1


def compression_of(path: str) -> str | None:
    return {".gz": "gzip", ".zst": "zstd"}.get(Path(path).suffix.lower())


def suffix_of(path: str) -> str:
    return Path(Path(path).stem if compression_of(path) else path).suffix.lower().removeprefix(".")


def known_format(path: str) -> str | None:
    return _SUFFIXES.get(suffix_of(path))


def format_of(path: str) -> str:
    if name := known_format(path) or (not suffix_of(path) and "txt"):
        return name
    raise InputError(f"{path}: unknown file type; the formats are {', '.join(FORMATS)}")


def connect() -> "duckdb.DuckDBPyConnection":
    """A quiet engine that leaves the cores to the model, and never goes to the network."""
    import duckdb

    engine = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    engine.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return engine
