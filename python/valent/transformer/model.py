"""A transformer classifier: an encoder, a head if the encoder has none, and pooling."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, Self

from .. import _core
from ..labels import Labels
from ..manifest import read_manifest
from ..model import Model, Steps
from ..options import Options
from ..results import Results
from ..sources import BUNDLED
from .backend import Logits
from .encoder import Encoder, Windows, open_encoder
from .projection import Projection

HEAD = "head.safetensors"


class TransformerModel(Model):
    """With `markers` it judges each text toward a target."""

    def __init__(
        self,
        encoder: Encoder,
        projection: Projection | None,
        labels: Labels,
        markers: Sequence[int] | None = None,
    ) -> None:
        self.encoder, self.projection, self.labels, self.markers = (
            encoder,
            projection,
            labels,
            markers,
        )
        self.takes_target = self.needs_target = bool(markers)
        self.shared_work = None if markers else encoder
        self.threads = encoder.options.threads
        backend = encoder.backend
        self.backend, self.device, self.precision = backend.name, backend.device, backend.precision
        self.batch_tokens = backend.batch_tokens
        self._head = labels.make_head()

    def score_in_steps(self, texts: _core.Texts, budget: int | None) -> Steps:
        return (yield from self.score_with([], texts, budget))[0]

    def score_with(
        self, others: Sequence[Self], texts: _core.Texts, budget: int | None
    ) -> Generator[None, None, list[Results]]:
        def pool(piece: _core.Texts, windows: Windows, outputs: Logits) -> list[Results]:
            return [model._pool(piece, windows, outputs) for model in (self, *others)]

        budget = budget or self.encoder.backend.step_tokens
        pieces = yield from self.encoder.run_in_steps(
            self.split(texts, budget), budget, self.markers, pool
        )
        return [Results.join(each) for each in zip(*pieces, strict=True)]

    def _pool(self, texts: _core.Texts, windows: Windows, outputs: Logits) -> Results:
        logits = self.projection(outputs) if self.projection else outputs
        offsets = windows.sequences.offsets
        return Results(
            self.labels, *_core.pool_windows(texts, offsets, windows.rows, logits, self._head)
        )

    def _write(self, folder: Path) -> dict[str, Any]:
        return self.write_head(folder) | self.encoder.write(folder)

    def write_head(self, folder: Path) -> dict[str, Any]:
        if self.projection:
            self.projection.write(folder / HEAD)
        return {"kind": "transformer", "head": bool(self.projection), "markers": self.markers}


def open_parts(
    folder: Path, manifest: dict[str, Any], options: Options
) -> tuple[Encoder, Projection | None, Labels, Sequence[int] | None]:
    # Only bundled heads borrow an encoder: a saved one must outlast the bundled weights.
    body = BUNDLED / manifest["encoder"] if "encoder" in manifest else folder
    return (
        open_encoder(body, manifest if body == folder else read_manifest(body), options),
        Projection.read(folder / HEAD) if manifest.get("head") else None,
        options.labels_in(manifest),
        manifest.get("markers"),
    )


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> TransformerModel:
    return TransformerModel(*open_parts(folder, manifest, options))
