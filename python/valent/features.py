"""Words and sparse hashed features, for models of your own."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from .errors import InputError
from .lexicon.model import Lexicon
from .loading import load
from .tagger import GRADED, Tagger, bundled_tagger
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
    """`hash_texts` says what each setting adds."""

    n_features: int = 2**20
    ngrams: tuple[int, int] | None = (1, 2)
    char_ngrams: tuple[int, int] | None = None
    negation: bool = False
    lexicon: bool = False
    pos: bool | str = False
    binary: bool = False


class Extractor:
    """Where the features need a lexicon or a tagger and none is given, it takes the bundled one."""

    def __init__(
        self, features: FeatureSet, lexicon: Lexicon | None = None, tagger: Tagger | None = None
    ) -> None:
        size, ngrams, char_ngrams, negation, opinions, pos, binary = self.features = features
        if pos not in (False, True, *GRADED):
            raise InputError(f"pos is True, False, 'adjectives' or 'adverbs', not {pos!r}")
        self.lexicon = (lexicon or _bundled_lexicon()) if negation or opinions or pos else None
        self.tagger = (tagger or bundled_tagger()) if pos else None
        tags = sum(bits for name, bits in GRADED.items() if pos in (True, name))
        try:
            self.native = _core.FeatureExtractor(
                size,
                ngrams or (0, 0),
                char_ngrams or (0, 0),
                negation,
                opinions,
                tags,
                binary,
                self.lexicon.scorer if self.lexicon else None,
                self.tagger.native if self.tagger else None,
            )
        except TypeError:
            raise InputError(
                "n_features is a whole number up to 2**24, and an n-gram range a pair like (1, 2)"
            ) from None

    def matrix(
        self, texts: Any, normalize: bool = False, threads: int | None = None
    ) -> "csr_matrix":
        from scipy.sparse import csr_matrix

        column = as_texts(texts)
        parts = self.native.matrix(column, normalize, thread_count(threads))
        matrix = csr_matrix(parts, shape=(len(column), self.features.n_features))
        matrix.has_canonical_format = True
        return matrix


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
    pos: bool | str = False,
    binary: bool = False,
    normalize: bool = False,
    threads: int | None = None,
) -> "csr_matrix":
    """A row of float32 feature counts for each text; a missing text has an empty row.

    `negation` adds a marked copy of each word in a negation scope, and `lexicon` the bundled
    lexicon's view of the text. `pos` adds each adjective and adverb as its degree and polarity;
    "adjectives" or "adverbs" adds only those. `binary` counts a feature once in a text, and
    `normalize` scales each row to unit length.
    """
    features = FeatureSet(n_features, ngrams, char_ngrams, negation, lexicon, pos, binary)
    return Extractor(features).matrix(texts, normalize, threads)


@cache
def _bundled_lexicon() -> Lexicon:
    lexicon = load("lexicon")
    assert isinstance(lexicon, Lexicon)
    return lexicon
