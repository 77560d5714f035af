"""Parts of texts, scored as texts of their own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._core import Texts
from .errors import InputError
from .results import Results

_CLEAR = 0.3  # a score this far from 0 is praise or complaint


class Spans(NamedTuple):
    """Span i is `source[row[i]][start[i]:end[i]]`."""

    source: Texts
    row: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]

    @classmethod
    def of_words(cls, texts: Texts, threads: int) -> "Spans":
        return cls._found(texts, *texts.find_words(threads))

    @classmethod
    def of_sentences(cls, texts: Texts, threads: int) -> "Spans":
        return cls._found(texts, *texts.find_sentences(threads))

    @classmethod
    def _found(cls, texts: Texts, start: Any, end: Any, offsets: Any) -> "Spans":
        row = np.repeat(np.arange(len(texts)), np.diff(offsets))
        return cls(texts, row, start.astype(np.int64), end.astype(np.int64))

    def texts(self) -> Texts:
        return self.source.spans(self.row, self.start, self.end)

    def offsets(self) -> NDArray[np.int64]:
        """Each text's first span, and then the number of spans."""
        return np.searchsorted(self.row, np.arange(len(self.source) + 1))

    def place(self, results: Results) -> Results:
        """The spans' results, with where in the source each row lies."""
        if results.texts is None:
            places = {"row": self.row, "start": self.start, "end": self.end}
        else:
            span = results.row
            shift = self.start[span]
            places = {
                "row": self.row[span],
                "start": results.start + shift,
                "end": results.end + shift,
            }
        return results.with_columns(places, len(self.source))


def split_at(level: str, texts: Texts, threads: int) -> Spans:
    if level != "sentence":
        raise InputError(f"level is 'text' or 'sentence', not {level!r}")
    return Spans.of_sentences(texts, threads)


def with_mixed(results: Results) -> Results:
    """Marks every row of a text that holds both praise and complaint."""
    if not results.labels.class_scores():
        return results
    praises, complains = (
        np.bincount(results.row, side * results.score >= _CLEAR, results.texts or 0) > 0
        for side in (1, -1)
    )
    return results.with_columns({"mixed": (praises & complains)[results.row]})
