"""Small steps on a DuckDB connection. Large results go to disk, and are read through views."""

from pathlib import Path
from typing import Any

import pyarrow as pa


def quoted(text: object) -> str:
    """For the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def table_of(engine: Any, query: str, *parameters: Any) -> pa.Table:
    return engine.sql(query, params=parameters or None).to_arrow_table()


def add_view(engine: Any, name: str, path: Path, condition: str = "true") -> None:
    engine.execute(f"CREATE VIEW {name} AS FROM read_parquet({quoted(path)}) WHERE {condition}")


def store(engine: Any, name: str, query: str, work: Path) -> None:
    engine.execute(f"COPY ({query}) TO {quoted(work / name)} (FORMAT parquet)")
    add_view(engine, name, work / name)
