"""Forms batches of similar length under a token budget, for the ONNX Runtime backends."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..tokenizer import Encoded

Feed = dict[str, NDArray[Any]]


class Shape(NamedTuple):
    tokens: int
    sequences: int
    longest: int


class Batch(NamedTuple):
    rows: NDArray[np.int64]
    shape: Shape  # where it has more sequences than there are rows, dummies fill it

    def packed(self, sequences: Encoded) -> Feed:
        """The inputs of our own graphs."""
        arrays = _core.pack_batch(*sequences, self.rows, *self.shape)
        return dict(zip(("ids", "positions", "starts", "token_offsets"), arrays, strict=True))

    def padded(self, sequences: Encoded, pad_id: int) -> Feed:
        """The inputs of an exported graph."""
        packed = self.packed(sequences)
        mask = np.arange(self.shape.longest) < np.diff(packed["starts"])[:, None]
        ids = np.full(mask.shape, pad_id, np.int64)
        ids[mask] = packed["ids"]
        return {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
        }


def longest_first(sequences: Encoded) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows in that order, and their lengths."""
    lengths = np.diff(sequences.offsets)
    # NumPy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(np.minimum(lengths, 2**16 - 1).astype(np.uint16), kind="stable")[::-1].copy()
    return order, lengths[order]


def batches_by_length(sequences: Encoded, budget: int) -> Iterator[Batch]:
    order, lengths = longest_first(sequences)
    first = 0
    while first < len(order):
        fitting = lengths[first : first + max(1, budget // int(lengths[first]))]
        chosen = fitting[fitting * 2 >= fitting[0]]  # padding never outweighs text
        yield Batch(
            order[first : first + len(chosen)],
            Shape(int(chosen.sum()), len(chosen), int(chosen.max())),
        )
        first += len(chosen)


def in_input_order(scored: list[tuple[Batch, NDArray[Any]]]) -> NDArray[np.float32]:
    """The batches' logits without those of dummies."""
    stacked = np.concatenate([logits[: len(batch.rows)] for batch, logits in scored])
    ordered = np.empty(stacked.shape, np.float32)
    ordered[np.concatenate([batch.rows for batch, _ in scored])] = stacked
    return ordered
