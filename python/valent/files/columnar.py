"""Parquet and Arrow files."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from .columns import find_column
from .formats import BATCH_ROWS, Batch, Reading, Table


def read_parquet(stream: Any, reading: Reading) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    return _table(file.schema_arrow, file.iter_batches(BATCH_ROWS), file.metadata.num_rows, reading)


def read_arrow(stream: Any, reading: Reading) -> Table:
    is_file = stream.read(6) == b"ARROW1"  # and else the streaming format
    stream.seek(0)
    reader = pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)
    stored = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
    pieces = (piece for batch in stored for piece in pa.table(batch).to_batches(BATCH_ROWS))
    return _table(reader.schema, pieces, None, reading)


def _workable(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot take rows of views, nor join dictionaries that outgrow their indices."""
    if pa.types.is_dictionary(kind):
        indices = kind.index_type if kind.index_type.bit_width > 32 else pa.int32()
        return pa.dictionary(indices, _workable(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_workable(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        items = kind.value_field.with_type(_workable(kind.value_type))
        return pa.list_(items) if pa.types.is_list(kind) else pa.large_list(items)
    return (
        {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)
        if "view" in str(kind)
        else kind
    )


def _table(
    schema: pa.Schema, stored: Iterable[pa.RecordBatch], total: int | None, reading: Reading
) -> Table:
    index = find_column(schema.names, reading.column)
    schema = pa.schema(
        [field.with_type(_workable(field.type)) for field in schema], schema.metadata
    )

    def batches() -> Iterator[Batch]:
        done = 0
        for batch in stored:
            done += len(batch)
            rows = pa.Table.from_batches([batch])
            rows = rows if rows.schema == schema else rows.cast(schema)
            yield Batch(rows, rows.column(index), done=total and done / total)
        if not done:
            yield Batch(schema.empty_table(), [])

    return Table(schema.names, schema.names[index], batches())
