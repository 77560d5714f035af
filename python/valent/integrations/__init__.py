"""Scoring where the data already lives. Each module adapts one library to Arrow batches."""

import threading
from functools import cache
from typing import Any

import pyarrow as pa

from ..errors import InputError
from ..files.columns import find_column
from ..loading import load
from ..model import Model
from ..texts import as_texts

ModelOrName = Model | str | None
_loading = threading.Lock()
_load = cache(load)


def loaded(model: ModelOrName, **options: Any) -> Model:
    """Loads a named model once in each process."""
    if isinstance(model, Model):
        return model
    with _loading:
        return _load(
            model, **{name: tuple(v) if isinstance(v, list) else v for name, v in options.items()}
        )


def result_table(model: Model, texts: Any, probs: bool) -> pa.Table:
    table: pa.Table = model.score(as_texts(texts)).to_arrow(probs)
    return table


def with_results(model: Model, rows: pa.Table, column: str, prefix: str, probs: bool) -> pa.Table:
    results = result_table(model, rows[find_column(rows.column_names, column, "column=")], probs)
    for name in results.column_names:
        if f"{prefix}_{name}" in rows.column_names:
            raise InputError(f"there is a column {prefix}_{name} already; pass another prefix=")
        rows = rows.append_column(f"{prefix}_{name}", results[name])
    return rows
