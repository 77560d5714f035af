"""Turns whatever holds the user's texts into the one view that the core reads."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._core import Texts, available_cpus
from .errors import InputError, TextTypeError


def is_single(source: Any) -> bool:
    """True for one text, or one missing text, as against a column."""
    return isinstance(source, str | float | None) or type(source).__name__ == "NAType"


def as_texts(source: Any) -> Texts:
    if isinstance(source, Texts):
        return source
    if isinstance(source, list | tuple):
        return Texts.from_iterable(source)
    if isinstance(source, str):
        return Texts.from_iterable((source,))
    # Iterating over a table or a mapping would quietly score its column names.
    if isinstance(source, Mapping) or len(getattr(source, "shape", (0,))) != 1:
        raise TextTypeError(
            f"expected one column of texts, not a whole {type(source).__name__}; select the column"
        )
    if isinstance(source, np.ndarray):
        is_plain = (
            source.dtype.kind == "U" and source.dtype.isnative and not hasattr(source, "mask")
        )
        return Texts.from_numpy(source) if is_plain else Texts.from_iterable(source.tolist())
    if type(source).__module__.startswith("pandas"):
        values = getattr(source, "array", source)
        if getattr(values.dtype, "storage", None) != "pyarrow":
            return Texts.from_iterable(values.to_numpy(dtype=object))
        source = values.__arrow_array__()
    if hasattr(source, "__arrow_c_array__") or hasattr(source, "__arrow_c_stream__"):
        return Texts.from_arrow(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | bytearray):
        return Texts.from_iterable(source)
    raise TextTypeError(f"expected a str or a column of texts, not {type(source).__name__}")


def thread_count(threads: int | None) -> int:
    if threads is None:
        return available_cpus()
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}")
    return int(min(threads, 1024))
