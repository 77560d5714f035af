"""What every way of running a transformer offers."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..tokenizer import Encoded

Logits = NDArray[np.float32]


class Backend(Protocol):
    name: str
    device: str
    precision: str
    batch_tokens: int  # the least that runs at about full speed
    step_tokens: int  # the most for one `start`, so that Ctrl-C is heard soon

    def start(self, sequences: Encoded) -> Callable[[], Logits]:
        """Begins on one or more sequences that fit the model. Calling the result waits for them."""
        ...
