"""File formats, and the choice of a table's text column."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

FORMATS = ("csv", "tsv", "jsonl", "parquet", "txt")
_OTHER_SUFFIXES = {
    "ndjson": "jsonl",
    "tab": "tsv",
    "pq": "parquet",
    "text": "txt",
    "log": "txt",
    "": "txt",
}
_TEXT_NAMES = (
    "text",
    "review",
    "comment",
    "tweet",
    "message",
    "sentence",
    "content",
    "body",
    "feedback",
    "headline",
    "response",
)
BATCH_ROWS = 1 << 15
BATCH_BYTES = 4 << 20
LONGEST_ROW = 32 << 20  # bytes

Chunks = Iterator[tuple[str, float | None]]  # decoded text, and the share of the input read


class Batch(NamedTuple):
    rows: "pa.Table"  # every input column, untouched
    texts: Any  # a column that a Model can score
    json_lines: list[str] | None = None  # in place of `rows`, from JSONL to JSONL
    done: float | None = None  # the share of the input that has been read, where that is known


class Table(NamedTuple):
    columns: list[str]
    text_column: str
    batches: Iterator[Batch]  # at least one
    header_line: int = 1


def compression_of(path: str) -> str | None:
    return {".gz": "gzip", ".zst": "zstd"}.get(Path(path).suffix.lower())


def format_of(path: str) -> str:
    suffix = (
        Path(Path(path).stem if compression_of(path) else path).suffix.lower().removeprefix(".")
    )
    name = _OTHER_SUFFIXES.get(suffix, suffix)
    if name not in FORMATS:
        raise InputError(
            f"{path}: unknown file type .{suffix}; the formats are {', '.join(FORMATS)}"
        )
    return name


def matching_columns(columns: Sequence[str], wanted: str | None) -> list[int]:
    """The columns that `wanted` names or, without it, that are named like text."""
    if wanted in columns:
        return [index for index, name in enumerate(columns) if name == wanted]
    plain = [name.strip().casefold() for name in columns]
    if wanted is not None:
        return [index for index, name in enumerate(plain) if name == wanted.strip().casefold()]
    if "text" in plain:
        return matching_columns(columns, "text")
    return [
        index
        for index, name in enumerate(plain)
        if name.removesuffix("s") in _TEXT_NAMES or name.endswith(("_text", " text"))
    ]


def find_column(columns: Sequence[str], wanted: str | None, option: str = "--column") -> int:
    found = [0] if wanted is None and len(columns) == 1 else matching_columns(columns, wanted)
    if len(found) == 1:
        return found[0]
    if wanted is None:
        problem = "cannot tell which column holds the text"
    else:
        problem = f"{'more than one' if found else 'no'} column is named {wanted!r}"
    listed = ", ".join(repr(name[:60]) for name in columns[:50])
    raise InputError(f"{problem}; choose with {option} from: {listed}")


def connect() -> "duckdb.DuckDBPyConnection":
    """A quiet engine that leaves the cores to the model, and never goes to the network."""
    import duckdb

    engine = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    engine.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return engine
