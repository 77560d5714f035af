"""Reads times as people write them. Only the order of day and month is never guessed."""

from typing import Any

import duckdb

from ..errors import InputError
from .engine import quoted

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
_YEARS = ("%y", "%Y")  # %Y would read 24 as the year 24
_NUMERIC = r"^(\d{1,2})[-./] ?(\d{1,2})[-./] ?(\d{4}|\d{2})\b,?"


def time_expression(engine: Any, day_first: bool | None, layout: str | None) -> str:
    """SQL for the time in `stamp`, in UTC. It has been checked against every row."""
    expression = (
        _parsed("stamp", [layout]) if layout else _by_shape(_is_day_first(engine, day_first))
    )
    try:
        wrong = engine.execute(
            f"""SELECT id, stamp FROM rows WHERE stamp IS NOT NULL
            AND NOT coalesce(year({expression}) BETWEEN 1000 AND 3000, false) ORDER BY id LIMIT 1"""
        ).fetchall()
    except duckdb.InvalidInputException as error:
        raise InputError(f"cannot use the date format {layout!r}: {error}") from None
    for row, stamp in wrong:
        raise InputError(
            f"cannot read the time {stamp[:60]!r} in row {row + 1}; "
            "describe it with --date-format, as in '%d %b %Y'"
        )
    return expression


def _parsed(text: str, layouts: list[str]) -> str:
    return f"try_strptime({text}, [{', '.join(map(quoted, layouts))}])::TIMESTAMP"


def _by_shape(day_first: bool) -> str:
    day_month_year = r"\1 \2 \3" if day_first else r"\2 \1 \3"
    cardinal = r"regexp_replace(stamp, '(\d)(st|nd|rd|th)\b', '\1')"
    spaced = rf"regexp_replace({cardinal}, '(,|\.\s|\b-\b|/|\s)+', ' ', 'g')"
    dashed = r"regexp_replace(stamp, '^(\d+)\D(\d+)\D', '\1-\2-')"
    zoned = f"try_cast({dashed} AS TIMESTAMPTZ)::TIMESTAMP"
    year_first = _parsed(spaced, [f"%Y %m %d{clock}" for clock in _CLOCKS])
    shapes = {
        r"^\d{4}-\d\d-\d\d([ T][\d:.]+)?$": "try_cast(stamp AS TIMESTAMP)",
        r"^\d{4}[-./]\d\d?[-./]\d": f"coalesce({zoned}, {year_first})",
        _NUMERIC: _parsed(
            f"regexp_replace(stamp, '{_NUMERIC}', '{day_month_year}')",
            [f"%d %m {year}{clock}" for year in _YEARS for clock in _CLOCKS],
        ),
        r"^20\d\d[01]\d[0-3]\d(\d\d){1,3}$": _parsed(
            "stamp", ["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]
        ),
        r"^\d{9,10}(\.\d+)?$": "epoch_ms((stamp::DOUBLE * 1000)::BIGINT)",
        r"^\d{12,13}$": "epoch_ms(stamp::BIGINT)",
        r"^(19|20)\d\d(\d{4}|-\d\d)?$": _parsed("stamp", ["%Y-%m", "%Y", "%Y%m%d"]),
    }
    named = _parsed(spaced, [layout.replace("%Y", year) for year in _YEARS for layout in _NAMED])
    cases = (f"WHEN regexp_matches(stamp, '{shape}') THEN {sql}" for shape, sql in shapes.items())
    return f"CASE {' '.join(cases)} ELSE {named} END"


def _is_day_first(engine: Any, told: bool | None) -> bool:
    if told is not None:
        return told
    short, all_year_first = engine.execute(
        r"""SELECT min(stamp), bool_and(try_strptime(stamp[:8], '%y-%m-%d') IS NOT NULL)
        FROM rows WHERE regexp_matches(stamp, '^\d\d-\d\d-\d\d\b')"""
    ).fetchall()[0]
    if all_year_first:
        raise InputError(
            f"dates like {short!r} could start with the year; "
            "pass --day-first, --month-first or --date-format %y-%m-%d"
        )
    day_first, month_first, unclear = engine.execute(
        """SELECT min(stamp) FILTER (a > 12), min(stamp) FILTER (b > 12), min(stamp) FILTER (a != b)
        FROM (SELECT stamp, regexp_extract(stamp, $1, 1)::INT a, regexp_extract(stamp, $1, 2)::INT b
            FROM rows WHERE regexp_matches(stamp, $1))""",
        [_NUMERIC],
    ).fetchall()[0]
    if day_first and month_first:
        raise InputError(
            f"the dates mix day-first, as {day_first!r}, with month-first, as {month_first!r}"
        )
    if unclear and not (day_first or month_first):
        raise InputError(
            f"dates like {unclear!r} could be day-first or month-first; pass --day-first or "
            "--month-first"
        )
    return not month_first
