"""Reads a file once into the table `rows`: id, stamp, grp, text, label, score and emotion."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetWriter

from ..errors import InputError, TextTypeError
from ..files.columns import find_column, matching_columns
from ..files.formats import Batch, Reading
from ..files.reading import open_table
from ..files.scoring import score_in_steps
from ..labels import POLARITY
from ..model import Model
from ..texts import as_texts
from .duplicates import signatures
from .engine import add_view

_SCHEMA = pa.schema(
    {"id": pa.int64(), "score": pa.float32()}
    | dict.fromkeys(("stamp", "grp", "text", "label", "emotion"), pa.string())
)
_SIDE = 0.05  # where a score that came without a label stops being neutral


class Read(NamedTuple):
    reused_scores: bool
    has_emotions: bool
    signatures: Path


def read_rows(
    engine: Any,
    file: str,
    reading: Reading,
    time: str | None,
    by: str | None,
    model: Callable[[], Model],
    work: Path,
) -> Read:
    with (
        open_table(file, reading) as table,
        ParquetWriter(
            work / "rows.parquet", _SCHEMA, use_dictionary=["grp", "label", "emotion"]
        ) as writer,
        (work / "signatures").open("wb") as marks,
    ):
        named = {"stamp": (time, "--time"), "grp": (by, "--by")}
        places = {
            key: find_column(table.columns, name, option)
            for key, (name, option) in named.items()
            if name
        }
        stored = {
            "score": "sentiment_score",
            "label": "sentiment_label",
            "emotion": "emotion_label",
        }
        places |= {
            key: found[0]
            for key, name in stored.items()
            if (found := matching_columns(table.columns, name))
        }
        count = 0
        for batch in table.batches:
            try:
                texts = as_texts(batch.texts)
            except TextTypeError as error:
                raise InputError(error.counted_from(count + 1)) from None
            columns = dict.fromkeys(_SCHEMA.names, pa.nulls(len(texts)))
            columns |= {key: _as_text(batch.rows[place]) for key, place in places.items()}
            columns |= (
                _stored(columns)
                if "score" in places
                else _scored(batch._replace(texts=texts), model())
            )
            columns["id"] = np.arange(count, count + len(texts))
            columns["text"] = texts.to_list() if isinstance(batch.texts, list) else batch.texts
            writer.write_table(pa.table(columns).cast(_SCHEMA))
            marks.write(signatures(texts).tobytes())
            count += len(texts)
    add_view(engine, "rows", work / "rows.parquet", "score IS NOT NULL")
    if not engine.execute("SELECT count(*) FROM rows").fetchone()[0]:
        raise InputError(f"{file} has no row with a text")
    return Read("score" in places, "emotion" in places, work / "signatures")


def _as_text(cells: Any) -> Any:
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _stored(columns: dict[str, Any]) -> dict[str, Any]:
    try:
        scores = (
            pc.replace_substring(columns["score"], ",", ".")
            .cast(pa.float32())
            .to_numpy(zero_copy_only=False)
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"the column sentiment_score holds something other than numbers: {error}"
        ) from None
    if (np.abs(scores) > 1).any():
        raise InputError(
            "the column sentiment_score is not from -1 to 1; rename it to have the texts scored"
        )
    labels = pc.utf8_lower(columns["label"].cast(pa.string()))
    by_sign = pa.array(POLARITY).take(1 + (scores > _SIDE).astype(int) - (scores < -_SIDE))
    return {
        "score": pa.array(scores, from_pandas=True),
        "label": pc.if_else(pc.is_in(labels, pa.array(POLARITY)), labels, by_sign),
        "emotion": pc.utf8_lower(columns["emotion"].cast(pa.string())),
    }


def _scored(batch: Batch, model: Model) -> dict[str, Any]:
    if not (order := model.labels.class_scores()) or model.takes_target:
        raise InputError(f"a report needs a model of polarity or stars, not {model.name}")
    steps = [results for _, _, results in score_in_steps(batch.texts, model)]
    scores, codes = (
        np.concatenate([getattr(step, name) for step in steps]) for name in ("score", "codes")
    )
    signs = np.append(np.sign(np.round(order, 6)).astype(int) + 1, 1)
    return {
        "score": pa.array(scores, from_pandas=True),
        "label": pa.array(POLARITY).take(signs[codes]),
    }
