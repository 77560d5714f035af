"""A transformer classifier: tokenize, cut into windows, run a backend, pool."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from ..heads import make_head
from ..model import Model, Steps, finish, runs_within
from ..options import Options
from ..results import Results
from ..tokenizer import Encoded, Tokenizer, read_spec
from .backend import Logits
from .choice import choose_backend
from .probes import PROBE_TEXTS
from .weights import Weights, open_weights


class TransformerModel(Model):
    def __init__(
        self, weights: Weights, tokenizer: Tokenizer, manifest: dict[str, Any], options: Options
    ) -> None:
        self.weights = weights
        self.tokenizer = tokenizer
        self.labels = options.name_labels(manifest["labels"])
        self.longest = int(manifest["longest"])
        self.threads = options.threads
        self._multi_label = bool(manifest["multi_label"])
        self._head = make_head(self.labels, self._multi_label)
        self._backend = choose_backend(
            weights, self.longest, options, lambda: self.windows(PROBE_TEXTS)[0]
        )
        self.backend = self._backend.name
        self.device = self._backend.device
        self.precision = self._backend.precision
        self.batch_tokens = self._backend.batch_tokens

    def windows(self, texts: Any) -> tuple[Encoded, Any]:
        """The sequences that the encoder sees, and the row that each belongs to."""
        ids, offsets, rows = _core.cut_windows(
            *self.tokenizer.encode(texts), self.longest, *self.tokenizer.specials
        )
        return Encoded(ids, offsets), rows

    def score_in_steps(self, texts: _core.Texts, budget: int) -> Steps:
        parts: list[Results] = []
        running: list[Callable[[], Results]] = []
        for piece in self.split(texts, budget):
            (ids, offsets), rows = self.windows(piece)
            fits = offsets[-1] <= 2 * budget
            started: list[Callable[[], Logits]] = []
            for first, end in [(0, len(rows))] if fits else runs_within(offsets[1:], budget):
                if running or started:
                    yield
                if end > first:
                    started.append(self._backend.start(Encoded(ids, offsets[first : end + 1])))
            # A GPU works on this piece while the one before is pooled and the next is tokenized.
            parts += [wait() for wait in running]
            running = [self._pooler(piece, offsets, rows, started)]
        return Results.join(parts + [wait() for wait in running])

    def _pooler(
        self, texts: _core.Texts, offsets: Any, rows: Any, started: list[Callable[[], Logits]]
    ) -> Callable[[], Results]:
        def pool() -> Results:
            parts = [wait() for wait in started] or [np.empty(0, np.float32)]
            logits = parts[0] if len(parts) == 1 else np.concatenate(parts)
            return Results(
                self.labels, *_core.pool_windows(texts, offsets, rows, logits, self._head)
            )

        return pool

    def _score(self, texts: _core.Texts) -> Results:
        return finish(self.score_in_steps(texts, self._backend.step_tokens))

    def _write(self, folder: Path) -> dict[str, Any]:
        self.tokenizer.save(folder)
        return {
            "kind": "transformer",
            "labels": self.labels,
            "multi_label": self._multi_label,
            "longest": self.longest,
            "tidy_social": self.tokenizer.tidy_social,
            **self.weights.write(folder),
        }


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> TransformerModel:
    tokenizer = Tokenizer(read_spec(folder), options.threads, manifest.get("tidy_social", False))
    return TransformerModel(open_weights(folder, manifest), tokenizer, manifest, options)
