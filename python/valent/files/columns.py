"""Finds a table's header and its text column."""

from collections.abc import Iterable, Sequence
from statistics import multimode

from ..errors import InputError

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
_MOST_TITLE_ROWS = 30


def matching_columns(columns: Sequence[str], wanted: str | None) -> list[int]:
    """The columns that `wanted` names or, without it, that are named like text."""
    if wanted in columns:
        return [index for index, name in enumerate(columns) if name == wanted]
    plain = [name.strip().casefold() for name in columns]
    if wanted is not None:
        return [index for index, name in enumerate(plain) if name == wanted.strip().casefold()]
    if "text" in plain:
        return matching_columns(columns, "text")
    endings = ("_text", *(f"{name} text" for name in _TEXT_NAMES))
    return [
        index
        for index, name in enumerate(plain)
        if name.removesuffix("s") in _TEXT_NAMES or name.endswith(endings)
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


def find_header(rows: Sequence[Sequence[str]], wanted: str | None) -> int:
    """Which of a table's first rows is its header.

    A title has fewer cells than the table, or only one that is filled. A row that names the text
    column is the header if only titles are above it, a blank row sets it apart, or the user named
    the column and the row holds nothing but names.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError("it is empty")
    width = max(multimode(len(row) for row, cells in zip(rows, filled, strict=True) if cells))
    full = (
        index
        for index, row in enumerate(rows)
        if len(row) >= width and filled[index] >= min(2, width)
    )
    first_full = next(full, next(index for index, cells in enumerate(filled) if cells))
    naming = [
        index
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS])
        if matching_columns(row, wanted)
        and (index <= first_full or not filled[index - 1] or (wanted and all(map(_is_name, row))))
    ]
    if first_full in naming and filled[first_full] > 1:  # what stands above it is only a title
        return first_full
    return naming[0] if naming else first_full


def first_naming_row(rows: Iterable[Sequence[str]], wanted: str | None) -> int:
    """A guess at the header from rows that are split too roughly for their widths to count."""
    return next(
        (index for index, row in enumerate(rows) if row[1:] and matching_columns(row, wanted)), 0
    )


def _is_name(cell: str) -> bool:
    return cell.strip()[:1].isalpha()
