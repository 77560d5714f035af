"""Scores a Spark DataFrame. valent must be installed on the workers."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ..errors import import_extra
from . import Columns, loaded, with_results


def score(
    frame: Any,
    column: str,
    model: str | None = None,
    *,
    prefix: str | None = None,
    probs: bool = False,
    target: str | None = None,
    target_column: str | None = None,
    **options: Any,
) -> Any:
    """The frame with the result columns added. `options` go to `valent.load` on each worker."""
    pyspark = import_extra("pyspark", "spark")
    types = import_extra("pyspark.sql.pandas.types", "spark")
    on_driver = loaded(model, **options | {"device": "cpu", "precision": "auto"})
    names, columns = frame.columns, Columns(column, prefix, probs, target, target_column)
    empty = with_results(
        on_driver, pa.table([pa.array([], pa.string())] * len(names), names), columns
    )
    added = types.from_arrow_schema(pa.schema(list(empty.schema)[len(names) :]))
    # Spark would read a dot in a column's name as a path into a struct.
    plain = frame.toDF(*(f"c{index}" for index in range(len(names))))
    schema = pyspark.sql.types.StructType([*plain.schema, *added])

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = pyspark.TaskContext.get()
        granted = {"threads": max(1, int(task.cpus()))}
        if gpus := task.resources().get("gpu"):
            granted |= {"device": "cuda:" + ",".join(gpus.addresses)}  # type: ignore[dict-item]
        scorer = loaded(model, **granted | options)
        for batch in batches:
            rows = pa.Table.from_batches([batch]).rename_columns(names)
            yield from with_results(scorer, rows, columns).rename_columns(schema.names).to_batches()

    return plain.mapInArrow(run, schema).toDF(*names, *added.names)
