"""Columns from loosely typed values, as JSON and spreadsheets hold them."""

import json
from typing import Any

import pyarrow as pa

_TYPES = (
    ({"bool"}, pa.bool_()),
    ({"int", "long"}, pa.int64()),
    ({"int", "float"}, pa.float64()),
    ({"date"}, pa.date32()),
    ({"datetime"}, pa.timestamp("us")),
    ({"time"}, pa.time64("us")),
)


def kind_of(value: Any) -> str:
    if type(value) is int and abs(value) > 2**53:  # no float holds it exactly
        return "long" if abs(value) < 2**63 else "huge"
    return type(value).__name__


def as_column(values: list[Any], kinds: set[str]) -> pa.Array:
    """Typed where all of the column's `kinds` share a type, and else text."""
    kinds = kinds - {"NoneType"}
    for allowed, arrow_type in _TYPES:
        if kinds and kinds <= allowed:
            return pa.array(values, arrow_type)
    # No other format can hold a lone surrogate, so it is written as its escape.
    return pa.array(
        [
            None if value is None else as_text(value).encode(errors="backslashreplace")
            for value in values
        ],
        pa.string(),
    )


def as_text(value: Any) -> str:
    is_json = isinstance(value, bool | list | dict)
    return json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
