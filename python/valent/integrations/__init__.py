"""Scoring where the data already lives. Each module adapts one library to Arrow batches."""

import threading
from functools import cache
from typing import Any, NamedTuple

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


def result_table(model: Model, texts: Any, probs: bool, target: Any = None) -> pa.Table:
    """One row for each text."""
    results = model.score(as_texts(texts), target)
    if results.texts is not None:
        raise InputError(
            "here each text needs a target; model.score(texts) finds aspects, with a row for each"
        )
    table: pa.Table = results.to_arrow(probs)
    return table


def prefixed(model: Model, table: pa.Table, prefix: str | None) -> pa.Table:
    """Several models run together have no task, and their columns name each one's."""
    prefix = prefix or model.task
    return (
        table.rename_columns([f"{prefix}_{name}" for name in table.column_names])
        if prefix
        else table
    )


class Columns(NamedTuple):
    """What to read from a table, and how to name what is added."""

    text: str
    prefix: str | None
    probs: bool
    target: str | None
    target_column: str | None


def with_results(model: Model, rows: pa.Table, columns: Columns) -> pa.Table:
    texts, target = rows[find_column(rows.column_names, columns.text, "column=")], columns.target
    if columns.target_column:
        target = rows[find_column(rows.column_names, columns.target_column, "target_column=")]
    results = prefixed(model, result_table(model, texts, columns.probs, target), columns.prefix)
    for name in results.column_names:
        if name in rows.column_names:
            raise InputError(f"there is a column {name} already; pass another prefix=")
        rows = rows.append_column(name, results[name])
    return rows
