"""A DuckDB function."""

from typing import Any

import pyarrow as pa

from . import ModelOrName, loaded, result_table


def register(
    connection: Any, model: ModelOrName = None, *, name: str = "sentiment", probs: bool = False
) -> None:
    """Adds `name(text)`, which gives a struct of `label` and `score`, or NULL for NULL."""
    scorer = loaded(model)

    def run(texts: pa.ChunkedArray) -> pa.ChunkedArray:
        return result_table(scorer, texts, probs).to_struct_array()

    fields = {
        field.name: "VARCHAR" if field.type == pa.string() else "FLOAT"
        for field in result_table(scorer, [], probs).schema
    }
    connection.create_function(name, run, ["VARCHAR"], connection.struct_type(fields), type="arrow")
