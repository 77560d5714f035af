"""An encoder's weights and tokenizer, on their way into and out of fine-tuning."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..errors import ModelError
from ..labels import Labels
from ..manifest import MANIFEST, read_json, read_manifest, reading_model
from ..options import Options
from ..sources import BUNDLED, SAFETENSORS_FILES, TOKENIZER_FILES, find_folder
from ..tokenizer import Tokenizer, read_spec
from ..transformer.checkpoint import (
    architecture_of,
    has_known_architecture,
    longest_input,
    read_checkpoint,
    safetensors_in,
)
from ..transformer.encoder import Encoder
from ..transformer.model import HEAD, TransformerModel
from ..transformer.network import Architecture, Tensors
from ..transformer.projection import Layer, Projection
from ..transformer.quantization import compress
from ..transformer.weights import KnownWeights, open_weights


class Body(NamedTuple):
    tensors: Tensors
    architecture: Architecture
    tokenizer: Tokenizer
    longest: int
    int8: bool = False  # whether it is stored so
    head: tuple[Labels, Layer] | None = None  # a linear one that came with it

    @classmethod
    def open(cls, name: str | os.PathLike[str]) -> "Body":
        """Of a bundled model, a model folder, or a Hugging Face encoder with or without a head."""
        folder = find_folder(name, None, ["config.json", *TOKENIZER_FILES, *SAFETENSORS_FILES])
        with reading_model(folder):
            if not (folder / MANIFEST).exists():
                if not (has_known_architecture(folder) and safetensors_in(folder)):
                    raise ModelError(
                        f"{name} is not a BERT, DistilBERT or RoBERTa model in safetensors"
                    )
                architecture = architecture_of(read_json(folder / "config.json"))
                tensors = read_checkpoint(folder, with_head=False)
                return cls(
                    tensors, architecture, Tokenizer(read_spec(folder)), longest_input(folder)
                )
            manifest = read_manifest(folder)
            if "encoder" in manifest:
                return cls.open(BUNDLED / manifest["encoder"])._replace(head=None)
            weights = open_weights(folder, manifest) if "weights" in manifest else None
            if not isinstance(weights, KnownWeights):
                raise ModelError(f"{name} has no encoder that can be fine-tuned")
            head = (
                (Labels(manifest["labels"]), Projection.read(folder / HEAD).layers[0])
                if manifest.get("head")
                else None
            )
            tokenizer = Tokenizer.load(folder)
            return cls(
                weights.read_tensors(),
                weights.architecture,
                tokenizer,
                manifest["longest"],
                weights.int8,
                head,
            )

    def ids(self, texts: Any, longest: int) -> list[list[int]]:
        """An overlong text keeps its opening and its close, where the verdict usually stands."""
        ids, offsets = self.tokenizer.encode(texts)
        rows = (ids[first:end].tolist() for first, end in pairwise(offsets))
        half = min(longest, self.longest) // 2
        return [row if len(row) <= 2 * half else row[:half] + row[-half:] for row in rows]

    def encoder(self, threads: int | None = None) -> Encoder:
        stored = compress(self.tensors) if self.int8 else self.tensors
        architecture = self.architecture._replace(pooler="none")
        weights = KnownWeights(architecture, architecture.hidden, lambda: stored, None, self.int8)
        options = Options.of("cpu", threads)
        return Encoder(weights, self.tokenizer, self.longest, options)

    def model(
        self, labels: Labels, layers: Sequence[Layer], threads: int | None = None
    ) -> TransformerModel:
        return TransformerModel(self.encoder(threads), Projection(layers), labels)
