"""Reads a file once into the table `rows`: id, stamp, grp, text, label, score and emotion."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow.parquet import ParquetWriter

from .._core import Texts
from ..errors import InputError, TextTypeError
from ..files.columns import find_column, matching_columns
from ..files.formats import Reading
from ..files.reading import open_table
from ..files.scoring import score_in_steps
from ..labels import POLARITY, Labels
from ..model import Model
from ..results import Results
from ..texts import as_texts
from .duplicates import signatures
from .engine import add_view

_SCHEMA = pa.schema(
    {"id": pa.int64(), "score": pa.float32()}
    | dict.fromkeys(("stamp", "grp", "text", "label", "emotion"), pa.string())
)
_SIDE = 0.05  # where a score that came without a label stops being neutral


class Read(NamedTuple):
    scored_here: int  # rows that came without a score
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
        count = scored_here = 0
        for batch in table.batches:
            try:
                texts = as_texts(batch.texts)
            except TextTypeError as error:
                raise InputError(error.counted_from(count + 1)) from None
            columns = dict.fromkeys(_SCHEMA.names, pa.nulls(len(texts)))
            columns |= {
                key: _as_text(batch.rows[place], table.columns[place])
                for key, place in places.items()
            }
            scores, classes = _stored(columns)
            unscored = np.flatnonzero(np.isnan(scores) & (texts.sizes() > 0))
            if len(unscored):
                scores[unscored], classes[unscored] = _scored(texts.take(unscored), model())
            scored_here += len(unscored)
            columns["score"] = pa.array(scores, from_pandas=True)
            columns["label"] = pa.array(POLARITY).take(classes)
            columns["emotion"] = pc.utf8_lower(columns["emotion"].cast(pa.string()))
            columns["id"] = np.arange(count, count + len(texts))
            columns["text"] = texts.to_list() if isinstance(batch.texts, list) else batch.texts
            writer.write_table(pa.table(columns).cast(_SCHEMA))
            marks.write(signatures(texts).tobytes())
            count += len(texts)
    add_view(engine, "rows", work / "rows.parquet", "score IS NOT NULL")
    if not engine.execute("SELECT count(*) FROM rows").fetchall()[0][0]:
        raise InputError(f"{file} has no row with a text")
    return Read(scored_here, "emotion" in places, work / "signatures")


def _as_text(cells: Any, name: str) -> Any:
    if pa.types.is_nested(cells.type):
        raise InputError(f"the column {name!r} holds lists or records, not single values")
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _stored(columns: dict[str, Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The scores in the file, with NaN for none, and their classes."""
    try:
        numbers = pc.replace_substring(columns["score"].cast(pa.string()), ",", ".").cast(
            pa.float32()
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"the column sentiment_score holds something other than numbers: {error}"
        ) from None
    scores = np.array(numbers.to_numpy(zero_copy_only=False))
    labels = pc.utf8_lower(columns["label"].cast(pa.string()))
    others = Labels(sorted(set(pc.unique(labels).to_pylist()) - {None, *POLARITY}))
    if (np.abs(scores) > 1).any() or not all(
        Labels([name, "1"]).class_scores() or Labels([name, "positive"]).class_scores()
        for name in others
    ):
        raise InputError(
            "sentiment_score is no polarity from -1 to 1; rename it to have the texts scored"
        )
    named = pc.index_in(labels, pa.array(POLARITY)).fill_null(-1).to_numpy()
    return scores, np.where(named >= 0, named, 1 + (scores > _SIDE).astype(int) - (scores < -_SIDE))


def _scored(texts: Texts, model: Model) -> tuple[NDArray[Any], NDArray[Any]]:
    if not (order := model.labels.class_scores()) or model.takes_target:
        raise InputError(f"a report needs a model of polarity or stars, not {model.name}")
    results = Results.join([step for _, _, step in score_in_steps(texts, model)])
    return results.score, np.append(np.sign(np.round(order, 6)).astype(int) + 1, 1)[results.codes]
