"""How a delimited file is laid out: DuckDB finds the separator, and we find the header."""

import csv
import io
import re
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import duckdb

from .._core import find_whole_rows
from .columns import find_header, first_naming_row
from .formats import LONGEST_ROW, connect

SAMPLE_CHARACTERS = 1 << 16
_SAMPLE_ROWS = 200
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"(?:[^"]++|"")*+"(?![^\t\r\n])')


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool
    header: list[str]
    header_line: int  # from 1
    body_start: int  # in characters
    body_line: int


def find_dialect(head: str, tabs: bool, column: str | None) -> Dialect:
    usual = "\t" if tabs else ","
    dialect = _with_separator(head, column, _sniff(head, column) or usual)
    # Under a header of one cell, what looked like separators is part of the text.
    return dialect if len(dialect.header) > 1 else _with_separator(head, column, usual)


def _with_separator(head: str, column: str | None, delimiter: str) -> Dialect:
    quoted = delimiter != "\t" or _has_quoted_cells(head)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    text = io.StringIO(head, newline="")
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(iter(text.readline, ""), delimiter=delimiter, quoting=quoting)  # type: ignore[arg-type]
    rows = [(row, reader.line_num, text.tell()) for row in islice(reader, _SAMPLE_ROWS)]
    index = find_header([row for row, _, _ in rows], column)
    header, last_line, end = rows[index]
    return Dialect(
        delimiter, quoted, header, rows[index - 1][1] + 1 if index else 1, end, last_line + 1
    )


def _has_quoted_cells(head: str) -> bool:
    """Tab-separated files often hold bare quotation marks, which are then part of the text."""
    data = head.encode()
    end, bad_quote = find_whole_rows(data, "\t", True, len(head) <= SAMPLE_CHARACTERS)
    # A program that quotes cells leaves no quotation mark outside them.
    rest, cells = _QUOTED_CELL.subn("", data[:end].decode())
    return bad_quote < 0 and cells > 0 and '"' not in rest


def _sniff(head: str, column: str | None) -> str | None:
    lines = io.StringIO(head[:SAMPLE_CHARACTERS], newline=None).readlines()
    whole = lines[:-1] if len(head) > SAMPLE_CHARACTERS else lines
    # A title misleads the sniffer, so it starts where the text column is named.
    rough = (
        [cell.strip('"') for cell in re.split("[,;|\t]", line.rstrip("\n"))]
        for line in whole[:_SAMPLE_ROWS]
    )
    start = first_naming_row(rough, column)
    with tempfile.TemporaryDirectory(prefix="valent-") as folder, connect() as engine:
        sample = Path(folder, "sample.csv")
        sample.write_text("".join(line for line in whole[start:] if line.strip()), encoding="utf-8")
        query = (
            "SELECT Delimiter FROM sniff_csv(?, header = false, all_varchar = true, comment = '', "
        )
        try:
            return str(
                engine.execute(f"{query}ignore_errors = true)", [str(sample)]).fetchall()[0][0]
            )
        except duckdb.Error:
            return None  # the parser will name what is wrong, and on which line
