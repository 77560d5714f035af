"""Text lines and JSON Lines."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from ..errors import InputError
from .formats import LONGEST_ROW, Batch, Chunks, Table, find_column

Lines = Iterator[tuple[list[str], float | None]]
_TYPES = (({"bool"}, pa.bool_()), ({"int", "long"}, pa.int64()), ({"int", "float"}, pa.float64()))


def split_lines(chunks: Chunks) -> Lines:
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


def read_text_lines(blocks: Lines, column: str | None) -> Table:
    find_column(["text"], column)

    def batches() -> Iterator[Batch]:
        for lines, done in blocks:
            texts = pa.array([line or None for line in lines], pa.string())
            yield Batch(pa.table({"text": texts}), texts, done=done)

    return Table(["text"], "text", batches())


def read_json_lines(read: Callable[[], Lines], column: str | None, keep_lines: bool) -> Table:
    """With `keep_lines`, records pass through as they were written. Else they are read twice,
    first to find every key and its type."""
    blocks = _records(read())
    head = [next(blocks)]
    while not head[-1][1] and (block := next(blocks, None)):
        head.append(block)
    kinds: dict[str, set[str]] = {}
    for _, records, _ in head if keep_lines else chain(head, blocks):
        for record in records:
            for key, value in record.items():
                kinds.setdefault(key, set()).add(_kind(value))
    names = list(kinds) or [column or "text"]
    key = names[find_column(names, column)]

    def batches() -> Iterator[Batch]:
        for lines, records, done in chain(head, blocks) if keep_lines else _records(read()):
            columns = (
                {}
                if keep_lines
                else {
                    name: _column([r.get(name) for r in records], kinds.get(name, set()))
                    for name in names
                }
            )
            yield Batch(
                pa.table(columns),
                [record.get(key) for record in records],
                lines if keep_lines else None,
                done,
            )

    return Table(names, key, batches())


def _records(blocks: Lines) -> Iterator[tuple[list[str], list[dict[str, Any]], float | None]]:
    number = 0
    for lines, done in blocks:
        kept, records = [], []
        for number, line in enumerate(lines, number + 1):  # noqa: B020
            if not (line := line.strip()):
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(
                    f"line {number} is not JSON: {getattr(error, 'msg', error)}"
                ) from None
            if not isinstance(record, dict):
                raise InputError(f"line {number} is not a JSON object")
            kept.append(line)
            records.append(record)
        yield kept, records, done


def _kind(value: Any) -> str:
    if type(value) is int and abs(value) > 2**53:  # no float holds it exactly
        return "long" if abs(value) < 2**63 else "huge"
    return type(value).__name__


def _column(values: list[Any], kinds: set[str]) -> pa.Array:
    """Typed where all values share a type, and else text, with nested values as JSON."""
    kinds = kinds - {"NoneType"}
    for allowed, arrow_type in _TYPES:
        if kinds and kinds <= allowed:
            return pa.array(values, arrow_type)
    cells = (
        v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values
    )
    # No other format can hold a lone surrogate, so it is written as its escape.
    return pa.array(
        [cell and cell.encode(errors="backslashreplace") for cell in cells], pa.string()
    )
