"""CSV and TSV, parsed by Arrow piece by piece. Every cell stays the text that it was."""

import codecs
import re
import struct
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .._core import count_lines, find_whole_rows
from ..errors import InputError
from .columns import find_column
from .dialect import SAMPLE_CHARACTERS, Dialect, find_dialect
from .formats import LONGEST_ROW, Batch, Chunks, Reading, Table

_BAD_QUOTE = 'a cell opens with a quotation mark and does not end with one (inside it, write "")'
_LINE_END = re.compile(rb"\r\n?|\n|\Z")


def read_delimited(chunks: Chunks[bytes], reading: Reading) -> Table:
    start, done = b"", None
    for chunk, done in chunks:  # noqa: B007
        if len(start := start + chunk) > 4 * SAMPLE_CHARACTERS:
            break
    start = start.removeprefix(codecs.BOM_UTF8)
    head, _ = codecs.utf_8_decode(start, "strict", False)  # may end inside a character
    dialect = find_dialect(head, reading.kind == "tsv", reading.column)
    index = find_column(dialect.header, reading.column)

    def batches() -> Iterator[Batch]:
        body = chain([(start[len(head[: dialect.body_start].encode()) :], done)], chunks)
        for piece, lines, share in _whole_rows(body, dialect, reading):
            rows, blank_lines = _parse(piece, lines, dialect, reading)
            yield Batch(rows, rows[index], done=share, blank_lines=blank_lines)

    return Table(dialect.header, dialect.header[index], batches(), dialect.header_line)


def _whole_rows(
    chunks: Chunks[bytes], dialect: Dialect, reading: Reading
) -> Iterator[tuple[bytes, range, float | None]]:
    """Pieces that end where a row does, each with the numbers of its lines."""
    data, line = b"", dialect.body_line
    for chunk, done in chain(chunks, [(None, 1.0)]):
        data += chunk or b""
        while True:
            end, bad_quote = find_whole_rows(data, dialect.delimiter, dialect.quoted, chunk is None)
            piece = data[:end]
            lines = range(line, line + count_lines(piece))
            if piece or (chunk is None and bad_quote < 0):
                yield piece, lines, done
            line = lines.stop
            row_end = _LINE_END.search(data, bad_quote).end() if bad_quote >= 0 else len(data)  # type: ignore[union-attr]
            if bad_quote < 0 or (row_end == len(data) and chunk is not None):
                data = data[end:]
                break
            # The row is taken to end with the line on which its bad cell opens.
            row, data = data[end:row_end], data[row_end:]
            line += count_lines(row)
            reading.malformed(line - 1, _BAD_QUOTE, row.decode().rstrip("\r\n"))
        if len(data) > LONGEST_ROW:
            raise InputError(
                f"the row on line {line} is longer than the limit of {LONGEST_ROW >> 20} MB, or a "
                "quotation mark in it is never closed"
            )


def _parse(piece: bytes, lines: range, dialect: Dialect, reading: Reading) -> tuple[pa.Table, int]:
    """The rows, and the number of blank lines among them."""
    names = [f"c{index}" for index in range(len(dialect.header))]  # the real ones may repeat
    schema = pa.schema([(name, pa.string()) for name in names])
    if not piece:
        return schema.empty_table().rename_columns(dialect.header), 0
    _check_utf8(piece)
    invalid: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        if row.text.strip():
            invalid.append(row)
        return "skip"

    parsing = csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char=dialect.quoted and '"',
        newlines_in_values=True,
        # In one column, a blank line is a missing text.
        ignore_empty_lines=len(names) > 1,
        invalid_row_handler=set_aside,
    )
    rows = csv.read_csv(
        pa.py_buffer(piece),
        csv.ReadOptions(column_names=names, block_size=len(piece) + 1, use_threads=False),
        parsing,
        csv.ConvertOptions(
            check_utf8=False, column_types=schema, null_values=[""], strings_can_be_null=True
        ),
    )
    spare_lines, at, line = len(lines) - len(rows), 0, lines.start
    for row in invalid:
        text = row.text.encode()
        start = _find_row(piece, text, at)
        line += count_lines(piece[at:start])
        reading.malformed(
            line,
            f"it has {row.actual_columns} cells, and the header has {row.expected_columns}",
            row.text,
        )
        at = _LINE_END.search(piece, start + len(text)).end()  # type: ignore[union-attr]
        line += count_lines(text)
        spare_lines -= count_lines(text)
    if spare_lines:
        spare_lines -= sum(
            pc.sum(pc.count_substring(cells, "\n")).as_py() or 0 for cells in rows.columns
        )
    return rows.rename_columns(dialect.header), max(0, spare_lines)


def _check_utf8(piece: bytes) -> None:
    """Arrow does it without a copy, many times quicker than decoding would."""
    bounds = pa.py_buffer(struct.pack("=ii", 0, len(piece)))
    try:
        pa.StringArray.from_buffers(1, bounds, pa.py_buffer(piece)).validate(full=True)
    except pa.ArrowInvalid:
        raise UnicodeError("it holds other bytes") from None


def _find_row(piece: bytes, row: bytes, at: int) -> int:
    """Where `row` next fills whole lines. Arrow counts rows, and users count lines."""
    while (at := piece.index(row, at)) >= 0:
        if (
            piece[max(at - 1, 0) : at] in b"\r\n"
            and piece[at + len(row) : at + len(row) + 1] in b"\r\n"
        ):
            break
        at += 1
    return at
