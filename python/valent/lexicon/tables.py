"""Lexicons that are tables: two columns, VADER, AFINN, Hu and Liu, NRC, and Loughran-McDonald."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from .terms import ROLES, Term, number, rated
from .word_list import Source, WordList

Rows = Iterator[list[str]]
_SIGNS = {"positive": 1.0, "pos": 1.0, "negative": -1.0, "neg": -1.0, "neutral": 0.0}
_TERM_NAME = re.compile(
    r"(\w+ |key|target)?(word|term|phrase|token|lemma)s?|text|english.*|wort|palabra|mot|слово",
    re.I,
)
_VALUE_NAME = re.compile(r"score|val\w+|polarity|sentiment|weight|rating|label|strength|mean", re.I)
_OTHER_NAME = re.compile(r"^(|id|index|n|pos|tag|sd)$|std|dev|count|freq|note|comment|gloss", re.I)
_VAD = ("valence", "arousal", "dominance")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
_SAMPLE_LINES = 200


def sign_in_name(path: Path) -> int:
    parts = set(re.split(r"[\W_]", path.stem.lower()))
    return bool(parts & {"positive", "pos"}) - bool(parts & {"negative", "neg"})


def any_table(source: Source, found: WordList) -> None:
    sign = sign_in_name(source.path)
    sample = list(islice(source.lines((";", "# ")), _SAMPLE_LINES))
    with_values = sum(bool(re.search(r"[\s,;|][-+]?\d*\.?\d+\s*$|\t\S", line)) for line in sample)
    if sign and 2 * with_values <= len(sample):
        words = (line.strip(",;\t ") for line in source.lines((";", "# ")))
        for index, word in enumerate(filter(None, words)):
            if index or not _TERM_NAME.fullmatch(word):
                found.add(word, Term(2.0 * sign))
        return
    sampled = list(islice(_header_and_rows(source)[1], _SAMPLE_LINES))
    header, rows = _header_and_rows(source)
    if not sampled:
        return
    if header:
        chosen = _useful_columns(header, sampled)
        header, sampled = [header[i] for i in chosen], list(_picked(sampled, chosen))
        rows = _picked(rows, chosen)
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in sampled[0][1:]]
    if _has_categories(sampled):
        _categories((_of_width(row, 3) for row in rows), found)
    elif {"positive", "negative"} <= set(header) and all(numeric):
        cells = (
            (row[0], zip(header[1:], _of_width(row, len(header))[1:], strict=True)) for row in rows
        )
        _categories(([text, *cell] for text, each in cells for cell in each), found)
    elif all(numeric) and (len(numeric) > 1 if header else len(numeric) == 3):
        _dimensions(tuple(header[1:]) or _VAD, rows, found)
    else:
        is_vader = sampled[0][-1].startswith("[")
        found.scale = 4 if is_vader else None
        # A list of negative words may give their strengths without a sign.
        flips = sign < 0 and not any(cell[:1] in "-−" for row in sampled for cell in row[1:2])
        for text, *values in rows:
            if len(values) == 2 and (
                _NUMBER.fullmatch(values[1]) and values[0].lower() != "modifier"
            ):
                raise ValueError("it has two values; name the columns in a header")
            term = _term(text, values)
            found.add(text, term._replace(valence=-abs(term.valence)) if term and flips else term)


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


def _header_and_rows(source: Source) -> tuple[list[str], Rows]:
    """What stands above a header is a title, and so is prose above the first value."""
    sample = list(islice(source.lines("# "), _SAMPLE_LINES))
    separator = next(
        (mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample)), " "
    )

    def rows() -> Rows:
        return filter(None, (_cells(line, separator) for line in source.lines("# ")))

    opening, prose = rows(), 0
    for index, row in enumerate(islice(opening, 60)):
        names_term = any(map(_TERM_NAME.fullmatch, row))
        has_value = any(map(_is_value, row[1:]))
        names_columns = (names_term and (row[2:] or not has_value)) or (
            not has_value and any(map(_VALUE_NAME.search, row[1:])) and len(row[-1]) < 30
        )
        if len(row) > 1 and names_columns and not any(map(_NUMBER.fullmatch, row)):
            return [cell.lower() for cell in row], opening
        if has_value:
            break
        prose = index + 1 if len(" ".join(row).split()) > 4 else prose
    return [], islice(rows(), prose, None)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        match = re.fullmatch(r"(.+?)(?:(?<=\w):)?\s+((?:modifier\s+)?\S+)", line.strip())
        cells = list(match.groups()) if match else [line]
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


def _useful_columns(header: list[str], sampled: list[list[str]]) -> list[int]:
    """The terms' column, and then those of their values."""
    first = dict(enumerate(sampled[0]))
    named = (i for i, name in enumerate(header) if _TERM_NAME.fullmatch(name))
    term = next(named, next((i for i, cell in first.items() if not _NUMBER.fullmatch(cell)), 0))
    others = [i for i, name in enumerate(header) if i != term and not _OTHER_NAME.search(name)]
    numeric = [i for i in others if _NUMBER.fullmatch(first.get(i, ""))]
    values = [i for i in numeric or others if _VALUE_NAME.search(header[i])]
    if _has_categories(list(_picked(sampled, [term, *others]))):
        return [term, *others]
    if len(values) == 1 and not set(header) & set(_VAD[1:]):
        return [term, *values]
    return [term, *(numeric or others[:1])]


def _picked(rows: Iterable[list[str]], columns: list[int]) -> Rows:
    return ([row[index] for index in columns if index < len(row)] for row in rows)


def _has_categories(sampled: list[list[str]]) -> bool:
    first, whole = sampled[0], (row for row in sampled if len(row) == 3)
    is_category = (
        len(first) == 3 and not _NUMBER.fullmatch(first[1]) and first[1].lower() != "modifier"
    )
    return is_category and all(
        _NUMBER.fullmatch(row[2]) and 0 <= _number(row[2]) <= 1 for row in whole
    )


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower().partition(" ")[0] in (
        *_SIGNS,
        *ROLES[1:],
        "remove",
    )


def _number(cell: str) -> float:
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"{cell!r} is not a number")
    return number(cell.replace(",", ".").replace("−", "-"))


def _of_width(row: list[str], width: int) -> list[str]:
    if len(row) != width:
        raise ValueError(f"expected {width} cells")
    return row


def _term(text: str, cells: list[str]) -> Term | None:
    if not cells or not text:
        raise ValueError("expected a term and its value")
    word, *rest = " ".join(cells[:2]).lower().split() or [""]
    if word == "remove":
        return None
    if word == "modifier":
        return Term(role=word, factor=_number("".join(rest[:1])))
    if word in ROLES[1:]:
        return Term(role=word)
    return rated(text, 2 * _SIGNS[word] if word in _SIGNS else _number(cells[0]))


def _categories(rows: Rows, found: WordList) -> None:
    """A row for each word and category, as in NRC's emotion lexicon."""
    words: dict[str, dict[str, float]] = defaultdict(dict)
    for text, category, value in rows:
        words[text][category.lower()] = _number(value)
    names = {name for each in words.values() for name in each}
    if len(names) > 100:
        raise ValueError("it has more than 100 categories")
    emotions = tuple(sorted(names - _SIGNS.keys()))
    found.dimensions, found.polar = emotions, bool(names & _SIGNS.keys())
    found.scale = max(2, *(abs(value) for each in words.values() for value in each.values()))
    for text, each in words.items():
        if any(each.values()):
            valence = sum(_SIGNS.get(name, 0) * abs(value) for name, value in each.items())
            found.add(text, Term(valence, ratings=tuple(each.get(name, 0) for name in emotions)))


def _dimensions(names: tuple[str, ...], rows: Rows, found: WordList) -> None:
    """Ratings come out from -1 to 1; those of emotions, which have no opposite, from 0."""
    table = {row[0]: tuple(map(_number, _of_width(row, len(names) + 1)[1:])) for row in rows}
    low, high = min(chain(*table.values())), max(chain(*table.values()))
    top = next((each for each in (1, 5, 7, 9) if max(high, -low) <= each), max(high, -low))
    middle = 0 if low < 0 or "valence" not in names else 0.5 if top == 1 else (1 + top) / 2
    found.dimensions, found.polar = names, False
    for text, values in table.items():
        found.add(
            text, Term(ratings=tuple(round((v - middle) / (top - middle), 4) for v in values))
        )
