"""Excel workbooks. A sheet is read whole; Excel's own limits keep that in bounds."""

import datetime
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import InputError
from .cells import as_column, as_text, kind_of
from .columns import find_column, find_header
from .formats import Batch, Reading, Table

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_MOST_DIGITS = 10**15  # Excel rounds longer numbers, so such ids are written as text


def read_xlsx(stream: Any, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        names = [name for name in book.sheet_names if reading.sheet in (None, name)]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheets = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise InputError(f"it is not a readable workbook: {error}") from error
    if len(sheets) != 1:
        listed = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"choose one sheet that has rows with --sheet from: {listed}")
    cells = [[_plain(cell) for cell in row] for row in sheets[0].to_python(skip_empty_area=False)]
    as_names = [["" if cell is None else as_text(cell) for cell in row] for row in cells[:200]]
    top = find_header(as_names, reading.column)
    header, body = as_names[top], cells[top + 1 :]
    index = find_column(header, reading.column)
    kept = [row for row in body if len(header) == 1 or any(cell is not None for cell in row)]
    columns = [[row[place] for row in kept] for place in range(len(header))]
    rows = pa.table([as_column(values, set(map(kind_of, values))) for values in columns], header)
    return Table(
        header,
        header[index],
        iter([Batch(rows, rows[index], None, 1.0, len(body) - len(kept))]),
        top + 1,
    )


def _plain(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _MOST_DIGITS:
        return int(cell)  # Excel has only floats
    return None if cell == "" else cell


def write_xlsx(tables: Iterable[pa.Table], path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(
        path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    ) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes each time
        sheet, number = book.add_worksheet(), 0
        styles = {
            datetime.date: "yyyy-mm-dd",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.time: "hh:mm:ss",
        }
        formats = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        for table in tables:
            rows = zip(*map(_values, table.columns), strict=True)
            for row in rows if number else [table.column_names, *rows]:
                for place, value in enumerate(row):
                    _write_cell(sheet, number, place, value, formats)
                number += 1


def check_fits(table: pa.Table, rows_before: int) -> None:
    if rows_before + len(table) >= _MOST_ROWS or table.num_columns > _MOST_COLUMNS:
        raise InputError("an xlsx sheet holds 1,048,575 rows of 16,384 cells; write CSV or Parquet")


def _values(column: pa.ChunkedArray) -> Any:
    """Python's times end at microseconds, so finer ones are kept as text."""
    kind = column.type
    if getattr(kind, "unit", None) == "ns":
        coarser = (
            pa.timestamp("us", kind.tz)
            if pa.types.is_timestamp(kind)
            else str(kind).replace("[ns]", "[us]")
        )
        try:
            column = column.cast(coarser)
        except pa.ArrowInvalid:
            column = column.cast(pa.string())
    try:
        return column.to_pylist()
    except (ValueError, OverflowError) as error:
        raise InputError(f"xlsx cannot hold a column of {kind}; write CSV or Parquet") from error


def _write_cell(sheet: Any, row: int, place: int, value: Any, formats: dict[Any, Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, place, value)
    elif (isinstance(value, int) and abs(value) < _MOST_DIGITS) or (
        isinstance(value, float) and math.isfinite(value)
    ):
        sheet.write_number(row, place, value)
    elif (
        type(value) in formats
        and not getattr(value, "tzinfo", None)
        and getattr(value, "year", 1901) > 1900
    ):
        sheet.write_datetime(row, place, value, formats[type(value)])
    elif value is not None:
        if len(text := as_text(value)) > _LONGEST_CELL:
            raise InputError(
                f"row {row} has a cell over xlsx's limit of 32,767 characters; write CSV or Parquet"
            )
        # XlsxWriter would take such a text for its own markup.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, place, text)
