"""Reads times as people write them. Only the order of day and month is never guessed."""

from typing import Any

import duckdb

from ..errors import InputError

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
_NAMED = [
    day + clock
    for month in ("%b", "%B")
    for day in (
        f"%d {month} %Y",
        f"{month} %d %Y",
        f"%a %d {month} %Y",
        f"%A {month} %d %Y",
        f"%A %d {month} %Y",
    )
    for clock in _CLOCKS
] + [
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a %d %b %Y %H:%M:%S GMT",
    "%b %Y",
    "%B %Y",
]
_NUMERIC = r"^(\d{1,2})[-./] ?(\d{1,2})[-./] ?(\d{4}|\d{2})\b,?"


def time_expression(engine: Any, day_first: bool | None, layout: str | None) -> str:
    """SQL for the time in `stamp`, in UTC. It has been checked against every row."""
    if layout:
        expression = f"try_strptime(stamp, {duckdb.ConstantExpression(layout)})::TIMESTAMP"
    else:
        day, month = (r"\1", r"\2") if _is_day_first(engine, day_first) else (r"\2", r"\1")
        reordered = f"regexp_replace(stamp, '{_NUMERIC}', '{day} {month} \\3')"
        spaced = r"regexp_replace(regexp_replace(stamp, '(\d)(st|nd|rd|th)\b', '\1'), '(,|\.\s|\b-\b|/|\s)+', ' ', 'g')"
        expression = rf"""CASE
            WHEN regexp_matches(stamp, '^\d{{4}}-\d\d-\d\d([ T][\d:.]+)?$') THEN try_cast(stamp AS TIMESTAMP)
            WHEN regexp_matches(stamp, '^\d{{4}}[-./]\d\d?[-./]\d') THEN coalesce(
                try_cast(regexp_replace(stamp, '^(\d+)\D(\d+)\D', '\1-\2-') AS TIMESTAMPTZ)::TIMESTAMP,
                try_strptime({spaced}, {[f"%Y %m %d{clock}" for clock in _CLOCKS]})::TIMESTAMP)
            WHEN regexp_matches(stamp, '{_NUMERIC}') THEN
                try_strptime({reordered}, {[f"%d %m {y}{c}" for y in ("%y", "%Y") for c in _CLOCKS]})::TIMESTAMP
            WHEN regexp_matches(stamp, '^\d{{9,10}}(\.\d+)?$') THEN epoch_ms((stamp::DOUBLE * 1000)::BIGINT)
            WHEN regexp_matches(stamp, '^\d{{12,13}}$') THEN epoch_ms(stamp::BIGINT)
            WHEN regexp_matches(stamp, '^(19|20)\d\d(\d{{4}}|-\d\d)?$') THEN try_strptime(stamp, ['%Y-%m', '%Y', '%Y%m%d'])
            ELSE try_strptime({spaced}, {[n.replace("%Y", y) for y in ("%y", "%Y") for n in _NAMED]})::TIMESTAMP END"""
    try:
        wrong = engine.sql(
            f"SELECT id, stamp FROM rows WHERE stamp IS NOT NULL AND NOT coalesce(year({expression}) BETWEEN 1000 AND 3000, false) ORDER BY id LIMIT 1"
        ).fetchone()
    except duckdb.InvalidInputException as error:
        raise InputError(f"cannot use the date format {layout!r}: {error}") from None
    if wrong:
        raise InputError(
            f"cannot read the time {wrong[1][:60]!r} in row {wrong[0] + 1}; describe it with --date-format, as in '%d %b %Y'"
        )
    return expression


def _is_day_first(engine: Any, told: bool | None) -> bool:
    if told is not None:
        return told
    day_first, month_first, unclear = engine.sql(
        f"""SELECT min(stamp) FILTER (a > 12), min(stamp) FILTER (b > 12), min(stamp) FILTER (a != b) FROM (
            SELECT stamp, regexp_extract(stamp, '{_NUMERIC}', 1)::INT a, regexp_extract(stamp, '{_NUMERIC}', 2)::INT b
            FROM rows WHERE regexp_matches(stamp, '{_NUMERIC}'))"""
    ).fetchone()
    if day_first and month_first:
        raise InputError(
            f"the dates mix day-first, as {day_first!r}, with month-first, as {month_first!r}"
        )
    if unclear and not (day_first or month_first):
        raise InputError(
            f"dates like {unclear!r} could be day-first or month-first; pass --day-first or --month-first"
        )
    return not month_first
