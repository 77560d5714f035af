"""The transformer methods: a head on a frozen encoder, and fine-tuning."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import import_extra
from ..labels import Labels
from ..loading import load
from ..sources import bundled_names
from ..transformer.encoder import Encoder
from ..transformer.model import TransformerModel
from ..transformer.projection import Projection
from .bodies import Body
from .solver import Array, sigmoid_loss, softmax_loss, solve
from .targets import ClassWeight, Rows, row_weights

_BATCH = 32
_LONGEST = 256  # tokens of a text that fine-tuning sees


@dataclass
class HeadFit:
    base: str | os.PathLike[str]
    labels: Labels
    threads: int
    class_weight: ClassWeight
    c: float
    on_step: Callable[[], object]

    @cached_property
    def encoder(self) -> Encoder:
        bundled = load(self.base, threads=self.threads) if self.base in bundled_names() else None
        return (
            bundled.encoder
            if isinstance(bundled, TransformerModel)
            else Body.open(self.base).encoder(self.threads)
        )

    def __call__(self, rows: Rows) -> tuple[Array, Array]:
        states = self.encoder.states(rows.texts)
        centre = states.mean(axis=0)
        weights = row_weights(rows.wanted, self.labels, self.class_weight)
        spread = np.full(
            (states.shape[1], 1), np.sqrt(self.c / max(states.var(axis=0).sum(), 1e-9))
        )
        loss = sigmoid_loss if self.labels.thresholds else softmax_loss
        table, bias = solve(
            states - centre, rows.wanted, weights, loss, spread, None, 200, self.on_step
        )
        return table, bias - centre @ table

    def model(self, table: Array, bias: Array) -> TransformerModel:
        return TransformerModel(self.encoder, Projection([(table.T, bias)]), self.labels)


@dataclass
class TransformerFit:
    base: str | os.PathLike[str]
    labels: Labels
    threads: int
    class_weight: ClassWeight
    epochs: int | None
    seed: int
    progress: bool

    def __call__(self, rows: Rows) -> tuple[Array, Array]:
        import_extra("torch", "train").set_num_threads(self.threads)
        from .network import Example, Goal, Network, Task, fit, shuffled_batches

        body = Body.open(self.base)
        task = Task(len(self.labels), "multi_label" if self.labels.thresholds else "one_class")
        network = Network(body.tensors, body.architecture, {"own": task}, self.seed)
        if body.head and body.head[0] == tuple(name.casefold() for name in self.labels):
            network.set_head("own", body.head[1])
        weights = row_weights(rows.wanted, self.labels, self.class_weight).mean(axis=1)
        examples = [
            Example(ids, [Goal("own", wanted, weight)])
            for ids, wanted, weight in zip(
                body.ids(rows.texts, _LONGEST), rows.wanted, weights, strict=True
            )
        ]
        epochs = self.epochs or int(np.clip(10_000 // len(examples), 2, 8))
        batches = [
            batch
            for epoch in range(epochs)
            for batch in shuffled_batches(examples, _BATCH, self.seed + epoch)
        ]
        # Wider encoders need smaller steps.
        fit(
            network, batches, 1e-4 * (384 / body.architecture.hidden) ** 1.5, progress=self.progress
        )
        self._encoder = body._replace(tensors=network.tensors()).encoder(self.threads)
        weight, bias = network.head("own")
        return weight.T, bias

    def model(self, table: Array, bias: Array) -> TransformerModel:
        return TransformerModel(self._encoder, Projection([(table.T, bias)]), self.labels)
