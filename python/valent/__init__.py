"""Fast sentiment analysis: lexicon, linear and transformer models behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import (
    DeviceError,
    InputError,
    MissingExtraError,
    ModelError,
    QueueFullError,
    ValentError,
)
from .loading import load, score
from .model import Model
from .results import Result, Results

if TYPE_CHECKING:
    from . import features
    from .batcher import Batcher
    from .cascade import Cascade
    from .evaluation import evaluate
    from .tokenizer import Tokenizer

__version__ = "0.1.0"
__all__ = [
    "Batcher",
    "Cascade",
    "DeviceError",
    "InputError",
    "MissingExtraError",
    "Model",
    "ModelError",
    "QueueFullError",
    "Result",
    "Results",
    "Tokenizer",
    "ValentError",
    "evaluate",
    "features",
    "load",
    "score",
]

# Imported on first use, so that a program pays at start-up only for what it calls.
_LAZY = {
    "Batcher": "batcher",
    "Cascade": "cascade",
    "Tokenizer": "tokenizer",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> object:
    if name == "features":
        return import_module(".features", __name__)
    if name in _LAZY:
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
