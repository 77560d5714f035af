from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int32]
_Longs = NDArray[np.int64]
_Floats = NDArray[np.float32]
_Scored = tuple[_Ints, _Floats, _Floats]  # labels, scores, probabilities

class Texts:
    @staticmethod
    def from_iterable(items: Iterable[Any], /) -> Texts: ...
    @staticmethod
    def from_numpy(array: NDArray[np.str_], /) -> Texts: ...
    @staticmethod
    def from_arrow(source: Any, /) -> Texts: ...
    @staticmethod
    def join(parts: list[Texts], /) -> Texts: ...
    def __len__(self) -> int: ...
    def take(self, rows: _Longs, /) -> Texts: ...
    def distinct(self) -> tuple[_Longs, _Longs]: ...
    def slice(self, first: int, end: int, /) -> Texts: ...
    def to_list(self) -> list[str | None]: ...
    def sizes(self) -> _Longs: ...
    def total_size(self) -> int: ...

class Head:
    def __init__(
        self, classes: int, multi_label: bool, class_scores: Sequence[float], neutral: int, /
    ) -> None: ...

class Scorer:
    def score(self, texts: Texts, threads: int, /) -> _Scored: ...
    def single_call(
        self, labels: tuple[str, ...], result_type: type, /
    ) -> Callable[[str], Any]: ...

class LexiconScorer(Scorer):
    def __init__(
        self, terms: Sequence[tuple[str, float, int, float]], rules: dict[str, float], /
    ) -> None: ...

class FeatureExtractor:
    def __init__(
        self,
        buckets: int,
        words: tuple[int, int],
        chars: tuple[int, int],
        negation: bool,
        opinions: bool,
        lexicon: LexiconScorer | None,
        /,
    ) -> None: ...
    def matrix(
        self, texts: Texts, normalize: bool, threads: int, /
    ) -> tuple[_Floats, _Ints, _Longs]: ...

class LinearScorer(Scorer):
    def __init__(
        self,
        extractor: FeatureExtractor,
        table: NDArray[np.int16],
        scale: float,
        bias: Sequence[float],
        head: Head,
        /,
    ) -> None: ...

class WordPiece:
    def __init__(
        self,
        tokens: Sequence[str],
        lowercase: bool,
        strip_accents: bool,
        split_chinese: bool,
        tidy_social: bool,
        unknown: int,
        first: int,
        last: int,
        specials: dict[str, int],
    ) -> None: ...
    def encode(self, texts: Texts, threads: int, /) -> tuple[_Ints, _Longs]: ...

class Encoder:
    def __init__(
        self,
        arrays: dict[str, NDArray[Any]],
        head_size: int,
        classes: int,
        epsilon: float,
        tanh_pooler: bool,
        /,
    ) -> None: ...
    def run(self, ids: _Ints, offsets: _Longs, threads: int, /) -> _Floats: ...

def available_cpus() -> int: ...
def cgroup_cpu_quota(root: str, /) -> int: ...
def supported_isas() -> list[str]: ...
def select_isa(name: str, /) -> None: ...
def active_isa() -> str: ...
def peak_int8(turns: int, threads: int, /) -> int: ...
def split_words(text: str, /) -> list[tuple[str, int, int, int]]: ...
def count_lines(data: bytes, /) -> int: ...
def find_whole_rows(
    data: bytes, delimiter: str, quoted: bool, is_last: bool, /
) -> tuple[int, int]: ...
def cut_windows(
    ids: _Ints, offsets: _Longs, longest: int, prefix: int, suffix: int, /
) -> tuple[_Ints, _Longs, _Longs]: ...
def pool_windows(
    texts: Texts, offsets: _Longs, owners: _Longs, logits: _Floats, head: Head, /
) -> _Scored: ...
def fit_bucket(lengths: _Longs, tokens: int, sequences: int, longest: int, /) -> int: ...
def pack_batch(
    ids: _Ints, offsets: _Longs, chosen: _Longs, tokens: int, sequences: int, longest: int, /
) -> tuple[_Ints, _Ints, _Ints, _Ints]: ...
