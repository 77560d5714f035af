"""Text lines, JSON Lines and JSON arrays."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import InputError
from .cells import as_column, kind_of
from .columns import find_column
from .formats import BATCH_ROWS, LONGEST_ROW, Batch, Chunks, Reading, Table, stop_at

Lines = Iterator[tuple[list[str], float | None]]


class _Records(NamedTuple):
    lines: list[str]
    values: list[dict[str, Any]]
    done: float | None
    blank_lines: int


def split_lines(chunks: Chunks[str]) -> Lines:
    """The whole lines of each chunk as it arrives, so that a pipe is answered without delay."""
    unfinished: list[str] = []
    for chunk, done in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            yield lines, done
        unfinished.append(rest)
        if sum(map(len, unfinished)) > LONGEST_ROW:
            raise InputError(f"a line is longer than the limit of {LONGEST_ROW >> 20} MB")
    last = "".join(unfinished)
    yield [last] if last else [], 1.0


def json_as_lines(chunks: Chunks[str]) -> Lines:
    """A line for each item of a JSON array. Files named .json often hold JSON Lines already."""
    first = next(chunks)
    if not first[0].lstrip().startswith("["):
        yield from split_lines(chain([first], chunks))
        return
    try:
        items = json.loads("".join(text for text, _ in chain([first], chunks)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    for start in range(0, len(items) or 1, BATCH_ROWS):
        records = (
            {"text": item} if isinstance(item, str | None) else item
            for item in items[start : start + BATCH_ROWS]
        )
        lines = (json.dumps(record, ensure_ascii=False) for record in records)
        yield (
            [line.encode(errors="backslashreplace").decode() for line in lines],
            start / (len(items) or 1),
        )


def read_text_lines(blocks: Lines, reading: Reading) -> Table:
    find_column(["text"], reading.column)

    def batches() -> Iterator[Batch]:
        for lines, done in blocks:
            texts = pa.array([line or None for line in lines], pa.string())
            yield Batch(pa.table({"text": texts}), texts, done=done)

    return Table(["text"], "text", batches())


def read_json_lines(read: Callable[[], Lines], reading: Reading) -> Table:
    """Unless they pass through as text, records are read twice: first for every key and type."""
    if reading.keep_json:
        blocks = _records(read(), reading)
        head = [next(blocks)]
        while not head[-1].values and (block := next(blocks, None)):
            head.append(block)
        kinds, blocks = _kinds(iter(head)), chain(head, blocks)
    else:
        # Rejected rows are reported once, on the second reading.
        quiet = (
            reading if reading.malformed is stop_at else reading._replace(malformed=lambda *_: None)
        )
        kinds = _kinds(_records(read(), quiet))
        blocks = _records(read(), reading)
    names = list(kinds) or [reading.column or "text"]
    key = names[find_column(names, reading.column)]

    def batches() -> Iterator[Batch]:
        for lines, records, done, blank_lines in blocks:
            wanted = () if reading.keep_json else names
            rows = pa.table(
                {name: as_column([r.get(name) for r in records], kinds[name]) for name in wanted}
            )
            texts = [record.get(key) for record in records]
            yield Batch(rows, texts, lines if reading.keep_json else None, done, blank_lines)

    return Table(names, key, batches())


def _kinds(blocks: Iterator[_Records]) -> dict[str, set[str]]:
    kinds = defaultdict(set)
    for block in blocks:
        for record in block.values:
            for key, value in record.items():
                kinds[key].add(kind_of(value))
    return kinds


def _records(blocks: Lines, reading: Reading) -> Iterator[_Records]:
    lines_before = 0
    for lines, done in blocks:
        kept, records, blank_lines = [], [], 0
        for number, line in enumerate(map(str.strip, lines), lines_before + 1):
            try:
                record = json.loads(line)
                if not isinstance(record, dict):
                    raise ValueError("it is not a JSON object")
            except (ValueError, RecursionError) as error:
                if line:
                    cause = f"it is not JSON ({error.msg})" if hasattr(error, "msg") else str(error)
                    reading.malformed(number, cause, line)
                blank_lines += not line
            else:
                kept.append(line)
                records.append(record)
        lines_before += len(lines)
        yield _Records(kept, records, done, blank_lines)
