"""Lexicons that are tables: two columns, VADER, AFINN, Hu and Liu, NRC, and Loughran-McDonald."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from .terms import ROLES, Term, number, rated
from .word_list import Source, WordList

_SIGNS = {"positive": 1.0, "pos": 1.0, "negative": -1.0, "neg": -1.0, "neutral": 0.0}
_HEADINGS = re.compile(r"(words?|terms?|phrases?|tokens?|text|lemma|english word)", re.I)
_VAD = ("valence", "arousal", "dominance")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
_SAMPLE_LINES = 200


def sign_in_name(path: Path) -> int:
    parts = set(re.split(r"[\W_]", path.stem.lower()))
    return bool(parts & {"positive", "pos"}) - bool(parts & {"negative", "neg"})


def any_table(source: Source, found: WordList) -> None:
    sample = [line.strip() for line in islice(source.lines((";", "# ")), _SAMPLE_LINES)]
    has_values = any(re.search(r"[\s,;|][-+]?\d*\.?\d+$|\t", line) for line in sample)
    if (sign := sign_in_name(source.path)) and not has_values:
        for line in source.lines((";", "# ")):
            found.add(line, Term(2.0 * sign))
        return
    header, rows = _header_and_rows(source)
    if (first := next(rows, None)) is None:
        return
    rows = chain([first], rows)
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in first[1:]]
    if numeric == [False, True] and first[1].lower() != "modifier":
        _categories(rows, found)
    elif (
        all(numeric)
        and len(numeric) > 1
        and (len(numeric) == 3 if not header else not _is_spread(header[2:]))
    ):
        _dimensions(tuple(header[1:]) or _VAD, rows, found)
    else:
        for text, *cells in rows:
            found.add(text, _term(text, cells))
        found.scale = found.scale or (4 if first[-1].startswith("[") else None)


def loughran_mcdonald(source: Source, found: WordList) -> None:
    """A cell holds the year that the word joined that list, or less than 0 once it has left it."""
    found.scale = 4
    header, rows = _header_and_rows(source)
    for row in rows:
        positive, negative = (
            _number(row[header.index(name)]) > 0 for name in ("positive", "negative")
        )
        if positive != negative:
            found.add(row[0], Term(2.0 if positive else -2.0))


def _is_spread(names: list[str]) -> bool:
    return any(re.search(r"std|dev|sd\b|count|freq|^n$|var", name) for name in names)


def _header_and_rows(source: Source) -> tuple[list[str], Iterator[list[str]]]:
    """Skips a title, which is what stands above a header."""
    sample = list(islice(source.lines("# "), _SAMPLE_LINES))
    separator = next(
        (mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample)), " "
    )

    def cells_of(line: str) -> list[str]:
        if separator == " ":
            cells = line.strip().rsplit(None, 1)
        elif separator == "\t" and not re.match(r'"[^\t]+"\t', line):  # :" is an emoticon
            cells = line.split("\t")
        else:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise ValueError(error) from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    rows = filter(None, map(cells_of, source.lines("# ")))
    for row in islice(rows, 10):
        has_values = any(_is_value(cell) for cell in row[1:])
        has_heading = _HEADINGS.fullmatch(row[0]) and not any(map(_NUMBER.fullmatch, row))
        if len(row) > 1 and (_names_columns(row) or (has_heading and (row[2:] or not has_values))):
            return [cell.lower() for cell in row], rows
        if has_values:
            break
    return [], filter(None, map(cells_of, source.lines("# ")))


def _names_columns(row: list[str]) -> bool:
    known = (
        r"score|val\w+|polarity|sentiment|weight|rating|label|strength|arousal|uncertainty|emotion"
    )
    return not any(map(_NUMBER.fullmatch, row)) and any(
        re.search(known, cell, re.I) for cell in row[1:]
    )


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in (*_SIGNS, *ROLES[1:], "remove")


def _number(cell: str) -> float:
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"{cell!r} is not a number")
    return number(cell.replace(",", ".").replace("−", "-"))


def _term(text: str, cells: list[str]) -> Term | None:
    if not cells:
        raise ValueError("expected a term and its value")
    word, *rest = " ".join(cells[:2]).lower().split() or [""]
    if word == "remove":
        return None
    if word == "modifier":
        return Term(role=word, factor=_number("".join(rest[:1])))
    if word in ROLES[1:]:
        return Term(role=word)
    return rated(text, 2 * _SIGNS[word] if word in _SIGNS else _number(cells[0]))


def _categories(rows: Iterator[list[str]], found: WordList) -> None:
    """A line for each word and category, as in NRC's emotion lexicon."""
    words: dict[str, dict[str, float]] = defaultdict(dict)
    for text, category, value in (row if len(row) == 3 else _wrong_width(3) for row in rows):
        words[text][category.lower()] = _number(value)
    names = {name for each in words.values() for name in each}
    if len(names) > 100:
        raise ValueError("its second column has more than 100 categories")
    emotions = tuple(sorted(names - _SIGNS.keys()))
    found.set_dimensions(emotions, polar=bool(names & _SIGNS.keys()))
    found.scale = 2
    for text, each in words.items():
        if any(each.values()):
            valence = each.get("positive", 0) - each.get("negative", 0)
            found.add(text, Term(valence, ratings=tuple(each.get(name, 0) for name in emotions)))


def _dimensions(names: tuple[str, ...], rows: Iterator[list[str]], found: WordList) -> None:
    """Ratings come out from -1 to 1; those of emotions, which have no opposite, from 0."""
    table = {
        row[0]: tuple(
            map(_number, row[1:] if len(row) == len(names) + 1 else _wrong_width(len(names) + 1))
        )
        for row in rows
    }
    low, high = (extreme(map(extreme, table.values())) for extreme in (min, max))
    top = next((each for each in (1, 5, 7, 9) if max(high, -low) <= each), max(high, -low))
    middle = 0 if low < 0 or "valence" not in names else 0.5 if top == 1 else (1 + top) / 2
    found.set_dimensions(names, polar=False)
    for text, values in table.items():
        found.add(
            text, Term(ratings=tuple(round((v - middle) / (top - middle), 4) for v in values))
        )


def _wrong_width(width: int) -> list[str]:
    raise ValueError(f"expected {width} cells")
