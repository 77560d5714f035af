"""Words and sparse hashed features, for models of your own."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from .errors import InputError
from .lexicon import LexiconFiles
from .manifest import read_manifest
from .sources import BUNDLED
from .texts import as_texts, thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# In the order of TokenKind in cpp/text/words.hpp.
_KINDS = (
    "word",
    "hashtag",
    "mention",
    "url",
    "symbol",
    "emoticon",
    "emoji",
    "clause_end",
    "sentence_end",
)


class Word(NamedTuple):
    form: str
    kind: str
    start: int
    end: int


class FeatureSet(NamedTuple):
    n_features: int
    ngrams: tuple[int, int] | None
    char_ngrams: tuple[int, int] | None
    negation: bool
    lexicon: bool

    def compile(self, lexicon: _core.LexiconScorer | None) -> _core.FeatureExtractor:
        words, chars = self.ngrams or (0, 0), self.char_ngrams or (0, 0)
        try:
            return _core.FeatureExtractor(
                self.n_features, words, chars, self.negation, self.lexicon, lexicon
            )
        except TypeError:
            raise InputError(
                "n_features is a whole number up to 2**24, and an n-gram range a pair like (1, 2)"
            ) from None


def words(text: str) -> list[Word]:
    """The tokens that the lexicon and the features see, with their places in `text`."""
    return [Word(form, _KINDS[kind], *span) for form, kind, *span in _core.split_words(text)]


def hash_texts(
    texts: Any,
    *,
    n_features: int = 2**20,
    ngrams: tuple[int, int] | None = (1, 2),
    char_ngrams: tuple[int, int] | None = None,
    negation: bool = False,
    lexicon: bool = False,
    normalize: bool = False,
    threads: int | None = None,
) -> "csr_matrix":
    """A row of float32 feature counts for each text; a missing text has an empty row.

    `negation` adds a marked copy of each word in a negation scope, `lexicon` adds the bundled
    lexicon's view of the text, and `normalize` scales each row to unit length.
    """
    from scipy.sparse import csr_matrix

    features = FeatureSet(n_features, ngrams, char_ngrams, negation, lexicon)
    extractor = features.compile(_bundled_lexicon() if negation or lexicon else None)
    column = as_texts(texts)
    matrix = csr_matrix(
        extractor.matrix(column, normalize, thread_count(threads)), shape=(len(column), n_features)
    )
    matrix.has_canonical_format = True
    return matrix


@cache
def _bundled_lexicon() -> _core.LexiconScorer:
    folder = BUNDLED / "lexicon"
    return LexiconFiles.read(folder, read_manifest(folder)).compile()
