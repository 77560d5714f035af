"""Labelled rows in parts that fit in memory, each a fair sample of the whole."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from .._core import Texts
from ..errors import InputError, TextTypeError
from ..labels import LabelSets, label_sets
from ..texts import as_texts
from .targets import Census

SHARD_BYTES = 48 << 20  # of text
_BLOCK_ROWS = 128  # shuffled as a whole, which is enough for a file that is sorted by label
Shard = tuple[Texts, LabelSets | None]


def checked(texts: Any, labels: Any, census: Census) -> Shard:
    """The rows that have a text."""
    column = as_texts(texts)
    has_text = column.sizes() > 0
    rows = np.flatnonzero(has_text)
    if labels is None:
        census.rows += len(rows)
        return column.take(rows), None
    sets = label_sets(labels, census.multi_label)
    census.add(has_text, sets)
    return column.take(rows), [sets[row] for row in rows.tolist()]


class Spilled:
    """Shards read back from a temporary file."""

    def __init__(self, blocks: pa.ipc.RecordBatchFileReader, size: int, seed: int) -> None:
        self._blocks = blocks
        order = np.random.default_rng(seed).permutation(blocks.num_record_batches)
        self._parts = np.array_split(order, max(1, min(len(order), -(-size // SHARD_BYTES))))

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Shard]:
        for part in self._parts:
            rows = pa.Table.from_batches(
                map(self._blocks.get_batch, np.sort(part)), self._blocks.schema
            )
            labels = (
                None if rows["labels"].null_count else list(map(tuple, rows["labels"].to_pylist()))
            )
            yield as_texts(rows["text"]), labels  # type: ignore[misc]


@contextmanager
def spilled(batches: Iterable[tuple[Any, Any]], census: Census, seed: int) -> Iterator[Spilled]:
    schema = pa.schema({"text": pa.large_string(), "labels": pa.list_(pa.string())})
    size = seen = 0
    with tempfile.TemporaryFile(prefix="valent-") as file:
        with pa.ipc.new_file(file, schema) as writer:
            for column, given in batches:
                try:
                    texts, labels = checked(column, given, census)
                except TextTypeError as error:
                    raise InputError(error.counted_from(seen + 1)) from None
                size, seen = size + texts.total_size(), seen + len(column)
                rows = pa.table([texts.to_list(), labels or [None] * len(texts)], schema=schema)
                writer.write_table(rows, _BLOCK_ROWS)
        yield Spilled(pa.ipc.open_file(file), size, seed)
