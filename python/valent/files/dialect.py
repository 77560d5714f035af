"""How a delimited file is laid out: DuckDB finds the separator, and we find the header."""

import csv
import io
import tempfile
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

import duckdb

from ..errors import InputError
from .formats import LONGEST_ROW, connect, matching_columns

SAMPLE_CHARACTERS = 1 << 16
_SAMPLE_ROWS = 200


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool
    header: list[str]
    header_line: int  # from 1
    body_start: int  # in characters
    body_line: int


def find_dialect(head: str, tabs: bool, column: str | None) -> Dialect:
    usual = "\t" if tabs else ","
    delimiter, quote = _sniff(head) or (usual, '"')
    # Tab-separated files often hold bare quotation marks, which are then part of the text.
    quoted = delimiter != "\t" or quote == '"'

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    text = io.StringIO(head, newline="")
    reader = csv.reader(
        iter(text.readline, ""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows = [(row, reader.line_num, text.tell()) for row in islice(reader, _SAMPLE_ROWS)]
    filled = [sum(bool(cell.strip()) for cell in row) for row, _, _ in rows]
    if not any(filled):
        raise InputError("it is empty")
    width = max(
        multimode(len(row) for (row, _, _), cells in zip(rows, filled, strict=True) if cells)
    )
    # A title has fewer cells than the table, or only one that is filled. Only lines above the
    # table's first full row can be titles, so no row of data is ever passed over.
    for index, (row, line, end) in enumerate(rows):
        is_full = len(row) >= width and filled[index] >= min(2, width)
        if is_full or (len(row) > 1 and matching_columns(row, column)):
            header_line = rows[index - 1][1] + 1 if index else 1
            return Dialect(delimiter, quoted, row, header_line, end, line + 1)
    raise InputError("found no header row")


def _sniff(head: str) -> tuple[str, str] | None:
    """The separator and the quote of a sample that has several columns."""
    lines = io.StringIO(head[:SAMPLE_CHARACTERS], newline=None).readlines()
    whole = lines[:-1] if len(head) > SAMPLE_CHARACTERS else lines
    with tempfile.TemporaryDirectory(prefix="valent-") as folder, connect() as engine:
        sample = Path(folder, "sample.csv")
        sample.write_text("".join(line for line in whole if line.strip()), encoding="utf-8")
        try:
            delimiter, quote, width = engine.execute(
                "SELECT Delimiter, Quote, len(Columns) FROM sniff_csv(?, header = false, "
                "all_varchar = true, comment = '', ignore_errors = true)",
                [str(sample)],
            ).fetchall()[0]
        except duckdb.Error:
            return None  # the parser will name what is wrong, and on which line
    return (delimiter, quote) if width > 1 else None
