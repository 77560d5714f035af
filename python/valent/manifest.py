"""A model folder: `manifest.json` with a format version, beside the model's own files."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import DeviceError, MissingExtraError, ModelError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
NOTICE = "LICENSE.txt"


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is damaged: {error}") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST)
    if manifest["format"] != FORMAT_VERSION:
        raise ModelError(
            f"{folder} has model format {manifest['format']}, and this valent reads format "
            f"{FORMAT_VERSION}; upgrade valent"
        )
    return manifest


@contextmanager
def reading_model(source: object) -> Iterator[None]:
    """Reports whatever goes wrong inside as damage. Some readers raise a bare Exception."""
    try:
        yield
    except (ModelError, DeviceError, MissingExtraError, MemoryError):
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ModelError(f"cannot load the model in {source}: {cause}") from error


def write_folder(folder: Path, write_files: Callable[[Path], dict[str, Any]]) -> None:
    """Saves into a new or empty folder, or over an earlier model. The manifest arrives last."""
    import shutil
    import tempfile

    try:
        check_writable(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as temporary:
            staged = Path(temporary)
            manifest = {"format": FORMAT_VERSION, **write_files(staged)}
            (staged / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
            for item in sorted(staged.iterdir(), key=lambda path: path.name == MANIFEST):
                if item.is_dir():
                    shutil.rmtree(folder / item.name, ignore_errors=True)
                os.replace(item, folder / item.name)
    except OSError as error:
        raise ModelError(f"cannot save the model to {folder}: {error}") from error


def check_writable(folder: Path) -> None:
    if folder.exists() and not (
        folder.is_dir() and (_holds_model(folder) or not any(folder.iterdir()))
    ):
        raise ModelError(f"{folder} holds files that are not a valent model; use a new folder")


def _holds_model(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and {"format", "kind"} <= read_json(
        folder / MANIFEST
    ).keys()
