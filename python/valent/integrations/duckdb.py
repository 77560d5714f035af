"""A DuckDB function."""

from typing import Any

import pyarrow as pa

from . import ModelOrName, loaded, result_table


def register(
    connection: Any, model: ModelOrName = None, *, name: str = "sentiment", probs: bool = False
) -> None:
    """Adds `name(text)`, which gives a struct of `label` and `score`, or NULL for NULL.

    For an aspect or stance model it is `name(text, target)`.
    """
    scorer = loaded(model)

    def toward(texts: pa.ChunkedArray, targets: pa.ChunkedArray | None) -> pa.ChunkedArray:
        return result_table(scorer, texts, probs, targets).to_struct_array()

    fields = {
        field.name: "VARCHAR" if field.type == pa.string() else "FLOAT"
        for field in result_table(scorer, [], probs, [] if scorer.takes_target else None).schema
    }
    run = toward if scorer.takes_target else lambda texts: toward(texts, None)
    arguments = ["VARCHAR"] * (1 + scorer.takes_target)
    connection.create_function(name, run, arguments, connection.struct_type(fields), type="arrow")
