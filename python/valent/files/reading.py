"""Opens any supported input as a Table."""

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

from ..errors import InputError
from .formats import BATCH_BYTES, BATCH_ROWS, Batch, Chunks, Table, compression_of, find_column
from .lines import Lines, read_json_lines, read_text_lines, split_lines


@contextmanager
def open_table(
    path: str, kind: str, column: str | None, encoding: str, keep_lines: bool = False
) -> Iterator[Table]:
    """`-` is standard input. An InputError raised while the table is open gains the file's name."""
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(_open(path))
            if codec := compression_of(path):
                stream = io.BufferedReader(pa.CompressedInputStream(stream, codec))
            yield _read(stream, kind, column, _codec(encoding), keep_lines, stack)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not valid {encoding} ({getattr(error, 'reason', error)}); "
            "name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"{'standard input' if path == '-' else path}: {error}") from error


def _open(path: str) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(error.strerror) from None


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return "utf-8-sig" if name == "utf-8" else name


def _read(
    stream: Any, kind: str, column: str | None, encoding: str, keep_lines: bool, stack: ExitStack
) -> Table:
    if kind in ("csv", "tsv"):
        from .delimited import read_delimited

        return read_delimited(_decode(stream, encoding, translate=False), kind == "tsv", column)
    if not stream.seekable() and (kind == "parquet" or (kind == "jsonl" and not keep_lines)):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        stream = copy
    if kind == "parquet":
        return _read_parquet(stream, column)
    start = stream.tell() if stream.seekable() else None

    def lines() -> Lines:
        if start is not None:
            stream.seek(start)
        return split_lines(_decode(stream, encoding, translate=True))

    return (
        read_json_lines(lines, column, keep_lines)
        if kind == "jsonl"
        else read_text_lines(lines(), column)
    )


def _decode(stream: Any, encoding: str, translate: bool) -> Chunks:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate)
    size = os.fstat(stream.fileno()).st_size if stream.seekable() else 0
    while chunk := stream.read1(BATCH_BYTES):
        yield decoder.decode(chunk), stream.tell() / size if size else None
    yield decoder.decode(b"", final=True), 1.0


def _read_parquet(stream: Any, column: str | None) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    names = file.schema_arrow.names
    index = find_column(names, column)

    def batches() -> Iterator[Batch]:
        done = 0
        for batch in file.iter_batches(BATCH_ROWS):
            done += len(batch)
            yield Batch(
                pa.Table.from_batches([batch]),
                batch.column(index),
                done=done / file.metadata.num_rows,
            )
        if not done:
            yield Batch(file.schema_arrow.empty_table(), [])

    return Table(names, names[index], batches())
