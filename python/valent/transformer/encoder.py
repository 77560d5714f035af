"""A transformer's body: tokenize, cut into windows, and run a backend."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..model import finish, runs_within
from ..options import Options
from ..texts import as_texts
from ..tokenizer import Encoded, Tokenizer, read_spec
from .backend import Logits
from .choice import choose_backend
from .probes import PROBE_TEXTS
from .weights import KnownWeights, Weights, open_weights

T = TypeVar("T")


class Windows(NamedTuple):
    sequences: Encoded
    rows: NDArray[np.int64]  # the text that each is from


class Encoder:
    """Gives each window's logits or, where the weights have no pooler, its first token's state."""

    def __init__(
        self, weights: Weights, tokenizer: Tokenizer, longest: int, options: Options
    ) -> None:
        self.weights, self.tokenizer, self.longest, self.options = (
            weights,
            tokenizer,
            longest,
            options,
        )
        self.backend = choose_backend(
            weights, longest, options, lambda: self.windows(PROBE_TEXTS).sequences
        )

    def windows(self, texts: Any, markers: Sequence[int] | None = None) -> Windows:
        return cut_windows(self.tokenizer, texts, self.longest, markers)

    def run_in_steps(
        self,
        pieces: Iterable[_core.Texts],
        budget: int,
        markers: Sequence[int] | None,
        pool: Callable[[_core.Texts, Windows, Logits], T],
    ) -> Generator[None, None, list[T]]:
        """Pools each piece's outputs, and yields after every `budget` tokens or so."""
        pooled: list[T] = []
        running: list[tuple[_core.Texts, Windows, list[Callable[[], Logits]]]] = []

        def pool_running() -> None:
            for texts, windows, started in running:
                parts = [wait() for wait in started] or [np.empty((0, 0), np.float32)]
                pooled.append(
                    pool(texts, windows, np.concatenate(parts) if parts[1:] else parts[0])
                )

        for piece in pieces:
            (ids, offsets), rows = windows = self.windows(piece, markers)
            fits = offsets[-1] <= 2 * budget
            started: list[Callable[[], Logits]] = []
            for first, end in [(0, len(rows))] if fits else runs_within(offsets[1:], budget):
                if running or started:
                    yield
                if end > first:
                    started.append(self.backend.start(Encoded(ids, offsets[first : end + 1])))
            # A GPU works on this piece while the one before is pooled and the next is tokenized.
            pool_running()
            running = [(piece, windows, started)]
        pool_running()
        return pooled

    def states(self, texts: Any) -> Logits:
        """For fitting a head: the mean output of each text's windows."""

        def mean(piece: _core.Texts, windows: Windows, outputs: Logits) -> Logits:
            totals = np.zeros((len(piece), outputs.shape[1]), np.float32)
            np.add.at(totals, windows.rows, outputs)
            totals /= np.maximum(np.bincount(windows.rows, minlength=len(piece)), 1)[:, None]
            return totals

        return finish(self.run_in_steps([as_texts(texts)], self.backend.step_tokens, None, mean))[0]

    def write(self, folder: Path) -> dict[str, Any]:
        self.tokenizer.save(folder)
        settings = {"longest": self.longest, "tidy_social": self.tokenizer.tidy_social}
        return settings | self.weights.write(folder)


def cut_windows(
    tokenizer: Tokenizer, texts: Any, longest: int, markers: Sequence[int] | None = None
) -> Windows:
    """With `markers`, the windows of texts and their targets; see cpp/encoder/targets.hpp."""
    encoded = tokenizer.encode(texts)
    if markers:
        ids, offsets, rows = _core.mark_targets(
            *encoded, *tokenizer.encode(texts.targets()), markers
        )
    else:
        ids, offsets, rows = _core.cut_windows(*encoded, longest, *tokenizer.specials)
    return Windows(Encoded(ids, offsets), rows)


_SHARED: WeakValueDictionary[object, Encoder] = WeakValueDictionary()


def open_encoder(folder: Path, manifest: dict[str, Any], options: Options) -> Encoder:
    """Heads on the same weights get the same encoder."""
    weights = open_weights(folder, manifest)
    options = options._replace(labels=None, threshold=None)
    has_heads = isinstance(weights, KnownWeights) and weights.architecture.pooler == "none"
    key = (getattr(weights, "identity", None), options, _core.active_isa(), os.getpid())
    if has_heads and (encoder := _SHARED.get(key)):
        return encoder
    tokenizer = Tokenizer(read_spec(folder), options.threads, manifest.get("tidy_social", False))
    encoder = Encoder(weights, tokenizer, int(manifest["longest"]), options)
    if has_heads:
        _SHARED[key] = encoder
    return encoder
