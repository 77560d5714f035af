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
    from . import features, vader
    from .auditing import audit
    from .batcher import Batcher
    from .cascade import Cascade
    from .evaluation import evaluate
    from .lexicon.model import Lexicon
    from .tagger import Tagger
    from .tokenizer import Tokenizer
    from .training.train import train

__version__ = "0.1.0"
__all__ = [
    "Batcher",
    "Cascade",
    "DeviceError",
    "InputError",
    "Lexicon",
    "MissingExtraError",
    "Model",
    "ModelError",
    "QueueFullError",
    "Result",
    "Results",
    "Tagger",
    "Tokenizer",
    "ValentError",
    "audit",
    "evaluate",
    "features",
    "load",
    "score",
    "train",
    "vader",
]

# Imported on first use, so that a program pays at start-up only for what it calls.
_LAZY = {
    "Batcher": "batcher",
    "Cascade": "cascade",
    "Tokenizer": "tokenizer",
    "Lexicon": "lexicon.model",
    "Tagger": "tagger",
    "audit": "auditing",
    "evaluate": "evaluation",
    "train": "training.train",
}


def __getattr__(name: str) -> object:
    if name in ("features", "sklearn", "vader"):
        return import_module(f".{name}", __name__)
    if name in _LAZY:
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
