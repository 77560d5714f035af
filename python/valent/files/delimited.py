"""CSV and TSV, parsed by Arrow piece by piece. Every cell stays the text that it was."""

import re
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
from pyarrow import csv

from .._core import find_whole_rows
from ..errors import InputError
from .dialect import SAMPLE_CHARACTERS, Dialect, find_dialect
from .formats import LONGEST_ROW, Batch, Chunks, Table, find_column


def read_delimited(chunks: Chunks, tabs: bool, column: str | None) -> Table:
    head, done = "", None
    for chunk, done in chunks:  # noqa: B007
        if len(head := head + chunk) > SAMPLE_CHARACTERS:
            break
    dialect = find_dialect(head, tabs, column)
    index = find_column(dialect.header, column)

    def batches() -> Iterator[Batch]:
        body = chain([(head[dialect.body_start :], done)], chunks)
        for piece, line, share in _whole_rows(body, dialect):
            rows = _parse(piece, line, dialect)
            yield Batch(rows, rows[index], done=share)

    return Table(dialect.header, dialect.header[index], batches(), dialect.header_line)


def _whole_rows(chunks: Chunks, dialect: Dialect) -> Iterator[tuple[bytes, int, float | None]]:
    """Pieces that end where a row does, each with the number of its first line."""
    data, line = b"", dialect.body_line
    for chunk, done in chain(chunks, [(None, 1.0)]):
        data += (chunk or "").encode()
        end, bad_quote = find_whole_rows(data, dialect.delimiter, dialect.quoted, chunk is None)
        if bad_quote >= 0:
            raise InputError(
                f"line {line + _count_lines(data[:bad_quote])} is malformed: a cell opens with a "
                'quotation mark and does not end with one (inside a cell, write it twice: "")'
            )
        piece, data = data[:end], data[end:]
        if piece or chunk is None:
            yield piece, line, done
        line += _count_lines(piece)
        if len(data) > LONGEST_ROW:
            raise InputError(
                f"the row on line {line} is longer than the limit of {LONGEST_ROW >> 20} MB, or a "
                "quotation mark in it is never closed"
            )


def _parse(piece: bytes, line: int, dialect: Dialect) -> pa.Table:
    names = [f"c{index}" for index in range(len(dialect.header))]  # the real ones may repeat
    schema = pa.schema([(name, pa.string()) for name in names])
    malformed = []

    def judge(row: csv.InvalidRow) -> str:
        if row.text.strip():
            malformed.append(row)
        return "error" if malformed else "skip"

    try:
        table = (
            schema.empty_table()
            if not piece
            else csv.read_csv(
                pa.py_buffer(piece),
                csv.ReadOptions(column_names=names, block_size=len(piece) + 1, use_threads=False),
                csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quoted and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=len(names)
                    > 1,  # in one column, a blank line is a missing text
                    invalid_row_handler=judge,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types=schema,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        )
    except pa.ArrowInvalid:
        if not malformed:
            raise
        row = malformed[0]
        raise InputError(
            f"line {line + _lines_before(row.text.encode(), piece)} is malformed: it has "
            f"{row.actual_columns} cells, and the header has {row.expected_columns}"
        ) from None
    return table.rename_columns(dialect.header)


def _count_lines(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def _lines_before(row: bytes, piece: bytes) -> int:
    found = re.search(rb"(?<![^\r\n])" + re.escape(row) + rb"(?![^\r\n])", piece)
    return _count_lines(piece[: found.start() if found else 0])
