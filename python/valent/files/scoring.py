"""Scores a table's batches in steps of a second or so, and lines the results up with its rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from .._core import Texts
from ..model import Model, OnePassModel
from ..results import Results
from .formats import Batch

_BATCHES_PER_STEP = 16  # of a model's own
PLACES = ("row", "start", "end")


def rows_of(batch: Batch, first: int, end: int) -> Batch:
    lines = batch.json_lines and batch.json_lines[first:end]
    return batch._replace(
        rows=batch.rows.slice(first, end - first),
        texts=batch.texts.slice(first, end),
        json_lines=lines,
    )


def score_in_steps(
    texts: Texts, model: Model, level: str = "text"
) -> Iterator[tuple[int, int, Results]]:
    """The first and end row of each step, and their results."""
    budget = _BATCHES_PER_STEP * model.batch_tokens
    finds_aspects = model.takes_target and not texts.has_targets
    if (
        level != "text" or finds_aspects or isinstance(model, OnePassModel)
    ):  # as quick as finding repeats
        first = 0
        for piece in model.split(texts, budget):
            yield first, first + len(piece), model.score(piece, level=level)
            first += len(piece)
        return
    numbers, firsts = texts.distinct()
    ends = np.append(firsts, len(texts))  # all rows before a text's first are scored before it
    scored: list[Results] = []
    first = 0
    for piece in model.split(texts.take(firsts), budget):
        scored = [Results.join([*scored, model.score(piece)])]
        end = int(ends[len(scored[0])])
        yield first, end, scored[0][numbers[first:end]]
        first = end


def lined_up(
    batch: Batch, results: Results, table: pa.Table, rows_before: int
) -> tuple[Batch, pa.Table]:
    """Repeats an input row for each of its results. One without any stays, with empty results."""
    if results.texts is None:
        return batch, table
    counts = np.bincount(results.row, minlength=results.texts)
    rows = np.repeat(np.arange(results.texts), np.maximum(counts, 1))
    found = counts[rows] > 0
    table = table.take(pa.array(found.cumsum() - 1, mask=~found))
    table = table.set_column(table.column_names.index("row"), "row", pa.array(rows + rows_before))
    if batch.json_lines is not None:
        return batch._replace(json_lines=[batch.json_lines[row] for row in rows]), table
    return batch._replace(rows=batch.rows.take(rows)), table
