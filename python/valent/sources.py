"""Finds the folder that a model's name stands for."""

import os
import re
import time
from pathlib import Path
from typing import Any

from . import _core
from .errors import ModelError
from .manifest import MANIFEST

# An editable install keeps the Python files in the checkout, and the bundled models by the core.
BUNDLED = Path(_core.__file__).parent / "bundled"
TOKENIZER_FILES = [
    "tokenizer.json",
    "tokenizer_config.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
]
SAFETENSORS_FILES = ["model.safetensors", "model-*-of-*.safetensors"]
ONNX_FILES = ["model.onnx", "onnx/model.onnx"]


def bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in BUNDLED.glob(f"*/{MANIFEST}"))


def find_folder(name: str | os.PathLike[str], revision: str | None, files: list[str]) -> Path:
    """A bundled name wins over a folder of that name. Of a hub model, `files` are downloaded."""
    if isinstance(name, str) and name in bundled_names():
        return BUNDLED / name
    if os.path.isdir(name):
        return Path(name).absolute()
    if is_hub_id(name):
        return _download(str(name), revision, files)
    raise ModelError(
        f"no model {os.fspath(name)!r}: it is not a folder, a Hugging Face id (owner/name) "
        f"or one of {', '.join(bundled_names())}"
    )


def is_hub_id(name: str | os.PathLike[str]) -> bool:
    looks_so = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)
    return bool(looks_so) and not os.path.isdir(name)


def _download(repository: str, revision: str | None, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class LateProgress(tqdm):
        """Shows nothing while a cached model is only being checked."""

        def display(self, *arguments: Any, **settings: Any) -> Any:
            is_late = time.monotonic() > started + 2
            return is_late and super().display(*arguments, **settings)

    started = time.monotonic()
    try:
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=files, tqdm_class=LateProgress
            )
        )
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        cause = " ".join(str(error).split())
        raise ModelError(
            f"{repository} is not a folder, and Hugging Face did not provide it: {cause}"
        ) from error
