"""Part-of-speech tags."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from . import _core
from .errors import TextTypeError
from .sources import BUNDLED
from .texts import as_texts, thread_count

# Universal Dependencies' tags, with the degrees of adjectives and adverbs told apart.
TAGS = (
    *("ADJ", "ADJ-CMP", "ADJ-SUP", "ADV", "ADV-CMP", "ADV-SUP"),
    *("ADP", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT"),
    *("SCONJ", "SYM", "VERB", "X"),
)
GRADED = {"adjectives": 0b111, "adverbs": 0b111000}  # a bit for each tag
WEIGHTS = "tagger.npz"
NOTICE = "LICENSE-tagger.txt"


class Tagger:
    """The bundled English tagger, or the copy in a model's folder."""

    def __init__(self, folder: Path = BUNDLED / "tagger") -> None:
        with np.load(folder / WEIGHTS, allow_pickle=False) as stored:
            self.weights = stored["weights"]
        self.notice = (folder / NOTICE).read_text("utf-8")
        self.native = _core.Tagger(self.weights, len(TAGS))

    def tag(
        self, sentences: Iterable[Sequence[str]], threads: int | None = None
    ) -> list[list[str]]:
        """Each sentence is a list of its tokens."""
        sentences = list(sentences)
        if any(isinstance(sentence, str) for sentence in sentences):
            raise TextTypeError("each sentence is a list of tokens, not a str")
        offsets = np.cumsum([0, *map(len, sentences)])
        codes = self.native.tag(
            as_texts(chain.from_iterable(sentences)), offsets, thread_count(threads)
        )
        tags = np.array(TAGS, object)[codes].tolist()
        return [tags[first:end] for first, end in pairwise(offsets.tolist())]

    def write(self, folder: Path) -> None:
        np.savez_compressed(folder / WEIGHTS, weights=self.weights)
        (folder / NOTICE).write_text(self.notice, "utf-8")


@cache
def bundled_tagger() -> Tagger:
    return Tagger()
