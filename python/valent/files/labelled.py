"""Reads a file's texts with their labels, batch by batch."""

from collections.abc import Iterator, Sequence
from typing import Any

from .._core import Texts
from ..errors import InputError, TextTypeError
from ..texts import as_texts
from .columns import find_column, matching_columns
from .formats import Reading
from .places import find_inputs, shown
from .reading import open_table

LABEL_NAMES = (
    "label",
    "labels",
    "sentiment",
    "polarity",
    "class",
    "category",
    "stars",
    "rating",
    "score",
)


def read_labelled(
    files: Sequence[str],
    reading: Reading,
    label_column: str | None,
    *,
    optional: bool = False,
    target_column: str | None = None,
) -> Iterator[tuple[Texts, list[Any] | None]]:
    """With `optional`, labels are read only if their column is named."""
    for place in find_inputs(files, []):
        with open_table(place.name, reading) as table:
            wanted = label_column or (None if optional else _usual_label_column(table.columns))
            labels = wanted and find_column(table.columns, wanted, "--label-column")
            targets = target_column and find_column(table.columns, target_column, "--target-column")
            rows = 0
            for batch in table.batches:
                try:
                    texts = as_texts(batch.texts)
                    if isinstance(targets, int):
                        texts = texts.with_targets(as_texts(batch.rows[targets]), False)
                except TextTypeError as error:
                    raise InputError(
                        f"{shown(place.name)}: {error.counted_from(rows + 1)}"
                    ) from None
                rows += len(texts)
                yield texts, batch.rows[labels].to_pylist() if isinstance(labels, int) else None


def _usual_label_column(columns: list[str]) -> str:
    found = [name for name in LABEL_NAMES if matching_columns(columns, name)]
    if len(found) > 1 and found[0] != "label":
        raise InputError(f"the labels could be in {' or '.join(found)}; choose with --label-column")
    return found[0] if found else "label"


def read_all(batches: Iterator[tuple[Texts, list[Any] | None]]) -> tuple[Texts, list[Any]]:
    texts, labels = zip(*batches, strict=True)
    return Texts.join(list(texts)), [label for each in labels for label in each or ()]
