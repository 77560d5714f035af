"""Times each model over batch sizes, text lengths and numbers of callers."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from ..batcher import Batcher
from ..loading import load
from ..model import Model
from ..sources import find_folder
from ..transformer.model import TransformerModel
from ..transformer.probes import PROBE_TEXTS
from ..transformer.weights import KnownWeights
from .machine import gpu_megabytes, host_megabytes, peak_of
from .peers import Scorer, installed_peers
from .shapes import SHAPES, shape_folder

Record = dict[str, Any]
_LONGEST_CALL = 5  # seconds; a batch that would take longer is left out


def made_up_texts(words: int, count: int) -> list[str]:
    """Texts of half to one and a half times `words`, shuffled from the probe texts' words."""
    chance, pool = random.Random(words), " ".join(filter(str.isascii, PROBE_TEXTS)).split()
    return [
        " ".join(chance.choices(pool, k=chance.randint((words + 1) // 2, words * 3 // 2)))
        for _ in range(count)
    ]


@dataclass(frozen=True)
class Sweep:
    corpora: dict[str, list[str]]
    batch_sizes: Sequence[int]
    concurrency: Sequence[int]
    seconds: float
    peers: bool
    warn: Callable[[str], None]

    def run(self, name: str, settings: dict[str, Any]) -> Iterator[Record]:
        source = shape_folder(name) if name in SHAPES else name
        model = load(source, **settings)
        if name in SHAPES and model.backend == "native" and settings["precision"] == "auto":
            # Whether int8 is faithful to random weights says nothing about a trained model.
            settings = settings | {"precision": "int8"}
            model = load(source, **settings)
        title = f"{name} (random weights)" if name in SHAPES else name
        ours = {
            "model": title,
            "system": "valent",
            "device": model.device,
            "precision": model.precision,
        }
        for cell in self._cells(model.score, model, ours=True):
            yield ours | cell
        folder = find_folder(source, settings.get("revision"), ["config.json"])
        checkpoint = folder if (folder / "config.json").exists() else None
        device = model.device.partition(",")[0]
        for peer, open_peer in (
            installed_peers(name, checkpoint, device, model.threads) if self.peers else ()
        ):
            precision = "fp16" if device != "cpu" and "ONNX" not in peer else "fp32"
            try:
                for cell in self._cells(open_peer(), model, ours=False):
                    yield ours | {"system": peer, "device": device, "precision": precision} | cell
            except Exception as error:  # a peer's trouble must not cost the user our figures
                self.warn(f"{peer} failed on {name}: {error}")

    def _cells(self, score: Scorer, model: Model, ours: bool) -> Iterator[Record]:
        for corpus, texts in self.corpora.items():
            rate = float("inf")
            for size in sorted(self.batch_sizes):
                if size / rate > _LONGEST_CALL:
                    break
                cell = self._measure(score, model, texts, size, 1, ours)
                rate = cell["docs_per_second"]
                if 1 in self.concurrency:
                    yield {"texts": corpus} | cell
            for callers in self.concurrency if ours else ():
                if callers > 1:
                    with Batcher(model) as batcher:
                        cell = self._measure(
                            batcher.score, model, texts, min(self.batch_sizes), callers, ours
                        )
                    yield {"texts": corpus} | cell

    def _measure(
        self, score: Scorer, model: Model, texts: list[str], size: int, callers: int, ours: bool
    ) -> Record:
        endless = cycle(texts)
        batches = [list(islice(endless, size)) for _ in range(-(-len(texts) // size))]
        # One text goes to us as a str, as a user would pass it.
        calls: list[Any] = [batch[0] for batch in batches] if ours and size == 1 else batches
        score(calls[-1])
        started = time.perf_counter()

        def call_until_done(caller: int) -> list[tuple[int, float]]:
            timings, index = [], caller
            while True:
                before = time.perf_counter()
                score(calls[index % len(calls)])
                after = time.perf_counter()
                timings.append((index % len(calls), after - before))
                if after - started > self.seconds:
                    return timings
                index += callers

        with ThreadPoolExecutor(callers) as pool:
            timed = list(pool.map(call_until_done, range(callers)))
        elapsed = time.perf_counter() - started
        indexes, latencies = zip(*(timing for timings in timed for timing in timings), strict=True)
        counts = np.bincount(indexes)
        used = [counts[index] * _work(model, batches[index]) for index in np.flatnonzero(counts)]
        tokens, work = np.sum(used, axis=0) / elapsed
        peak = peak_of(model) if ours and work else None
        return {
            "batch_size": size,
            "concurrency": callers,
            "docs_per_second": len(indexes) * size / elapsed,
            "tokens_per_second": float(tokens),
            "p50_ms": 1000 * float(np.percentile(latencies, 50)),
            "p99_ms": 1000 * float(np.percentile(latencies, 99)),
            "memory_mb": host_megabytes(),
            "gpu_memory_mb": gpu_megabytes(model),
            "share_of_peak": float(work / peak) if peak else None,
        }


def _work(model: Model, texts: list[str]) -> Any:
    """Tokens (words, for a model without a tokenizer) and multiply-adds."""
    if not isinstance(model, TransformerModel):
        return np.array([sum(len(text.split()) for text in texts), 0.0])
    lengths = np.diff(model.encoder.windows(texts)[0].offsets)
    weights = model.encoder.weights
    work = weights.architecture.multiply_adds(lengths) if isinstance(weights, KnownWeights) else 0.0
    return np.array([lengths.sum(), work])
