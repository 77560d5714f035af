"""Opens any supported input as a Table."""

import codecs
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

from ..errors import InputError
from .columnar import read_arrow, read_parquet
from .delimited import read_delimited
from .formats import BATCH_BYTES, Batch, Chunks, Reading, Table, compression_of, format_of
from .lines import Lines, json_as_lines, read_json_lines, read_text_lines, split_lines
from .places import open_place, shown
from .xlsx import read_xlsx

_UTF8 = "utf-8-sig"  # with or without a byte-order mark
_BINARY = {"parquet": read_parquet, "arrow": read_arrow, "xlsx": read_xlsx}


def kind_of_input(name: str, reading: Reading) -> str:
    if name == "-":
        return reading.kind or ("csv" if reading.column else "txt")
    return reading.kind or format_of(shown(name))


@contextmanager
def open_table(name: str, reading: Reading) -> Iterator[Table]:
    """`-` is standard input. Errors in opening and in reading name the file."""
    reading = reading._replace(kind=kind_of_input(name, reading))
    with ExitStack() as stack:
        with _errors_named(name, reading):
            raw = sys.stdin.buffer if name == "-" else stack.enter_context(open_place(name))
            table = _read(raw, compression_of(shown(name)), reading, stack)

        def batches() -> Iterator[Batch]:
            with _errors_named(name, reading):
                yield from table.batches

        yield table._replace(batches=batches())


@contextmanager
def _errors_named(name: str, reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{shown(name)} is not valid {reading.encoding} ({getattr(error, 'reason', error)}); "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"{shown(name)}: {error}") from error
    except OSError as error:
        raise OSError(f"{shown(name)}: {error}") from error


def _read(raw: Any, compression: str | None, reading: Reading, stack: ExitStack) -> Table:
    stream = io.BufferedReader(pa.CompressedInputStream(raw, compression)) if compression else raw
    reads_twice = reading.kind in ("json", "jsonl") and not reading.keep_json
    if not stream.seekable() and (reads_twice or reading.kind in _BINARY):
        raw = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, raw)
        raw.seek(0)
        stream = raw
    if reading.kind in _BINARY:
        return _BINARY[reading.kind](stream, reading)

    codec = _codec(reading.encoding)
    start = raw.tell() if raw.seekable() else 0
    size = raw.seek(0, io.SEEK_END) if raw.seekable() else 0

    def chunks() -> Chunks[bytes]:
        if size:
            raw.seek(start)
        while chunk := stream.read1(BATCH_BYTES):
            yield chunk, raw.tell() / size if size else None

    def decode(translate: bool) -> Chunks[str]:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate)
        yield from ((decoder.decode(chunk), done) for chunk, done in chunks())
        yield decoder.decode(b"", final=True), 1.0

    def lines() -> Lines:
        return (json_as_lines if reading.kind == "json" else split_lines)(decode(translate=True))

    if reading.kind in ("csv", "tsv"):
        recoded = ((text.encode(), done) for text, done in decode(translate=False))
        return read_delimited(chunks() if codec == _UTF8 else recoded, reading)
    return (
        read_text_lines(lines(), reading)
        if reading.kind == "txt"
        else read_json_lines(lines, reading)
    )


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return _UTF8 if name == "utf-8" else name
