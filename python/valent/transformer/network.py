"""A BERT-family classifier under names of our own, whichever family it came from.

The tensors are `words`, `positions` (with the embedding of segment 0 added), `embedding_norm`,
`layer<N>.{query,key,value,output,attention_norm,up,down,final_norm}`, `pooler` and `classifier`.
All but the first two have a `.weight` and a `.bias`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]


class Architecture(NamedTuple):
    layers: int
    hidden: int
    heads: int
    intermediate: int
    epsilon: float = 1e-12
    pooler: str = "tanh"  # or "relu"; with "none" there is no classifier, and heads read the state

    @property
    def head_size(self) -> int:
        return self.hidden // self.heads

    def multiply_adds(self, lengths: NDArray[Any]) -> float:
        """What texts of these token counts need at least: of the last layer, one token each."""
        tokens, squares = float(lengths.sum()), float(np.square(lengths, dtype=float).sum())
        per_token = self.hidden * (4 * self.hidden + 2 * self.intermediate)
        full_layer = tokens * per_token + 2 * self.hidden * squares
        pooler = self.hidden**2 * (self.pooler != "none")
        last_layer = len(lengths) * (per_token + pooler) + 2 * self.heads * self.hidden * tokens
        return (self.layers - 1) * full_layer + last_layer
