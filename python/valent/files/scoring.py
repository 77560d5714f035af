"""Scores a table's batches in steps of a second or so."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._core import Texts
from ..model import Model, OnePassModel
from ..results import Results
from .formats import Batch

_BATCHES_PER_STEP = 16  # of a model's own


def rows_of(batch: Batch, first: int, end: int) -> Batch:
    lines = batch.json_lines and batch.json_lines[first:end]
    return batch._replace(
        rows=batch.rows.slice(first, end - first),
        texts=batch.texts.slice(first, end),
        json_lines=lines,
    )


def score_in_steps(
    texts: Texts, models: Sequence[Model]
) -> Iterator[tuple[int, int, list[Results]]]:
    """The first and end row of each step, and each model's results for them."""
    if all(isinstance(model, OnePassModel) for model in models):  # as quick as finding repeats
        yield 0, len(texts), [model.score(texts) for model in models]
        return
    numbers, firsts = texts.distinct()
    ends = np.append(firsts, len(texts))  # all rows before a text's first are scored before it
    slowest = min(models, key=lambda model: model.batch_tokens)
    scored: list[list[Results]] = [[] for _ in models]
    first = count = 0
    for piece in slowest.split(texts.take(firsts), _BATCHES_PER_STEP * slowest.batch_tokens):
        count += len(piece)
        scored = [
            [Results.join([*earlier, model.score(piece)])]
            for earlier, model in zip(scored, models, strict=True)
        ]
        end = int(ends[count])
        yield first, end, [results[numbers[first:end]] for (results,) in scored]
        first = end
