"""`load` and `score`."""

import os
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from .errors import ModelError
from .manifest import MANIFEST, NOTICE, read_manifest, reading_model
from .model import Model
from .options import Options
from .sources import (
    ONNX_FILES,
    SAFETENSORS_FILES,
    TOKENIZER_FILES,
    bundled_names,
    find_folder,
    is_hub_id,
)

DEFAULT_MODEL = "transformer"
# The module of each has `open_model(folder, manifest, options)`.
_KINDS = {
    "lexicon": "lexicon.model",
    "vader": "vader",
    "aspect": "transformer.aspects",
    "grouped": "grouped",
    "linear": "linear",
    "transformer": "transformer.model",
    "cascade": "cascade",
}


def load(
    name: str | os.PathLike[str] | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    precision: str = "auto",
    backend: str = "auto",
    revision: str | None = None,
    labels: Sequence[str] | None = None,
    threshold: float | None = None,
) -> Model:
    """Loads a bundled model by name, a model folder, or a Hugging Face id. See docs/python.md."""
    name = DEFAULT_MODEL if name is None else name
    if isinstance(name, str) and "," in name and not os.path.isdir(name):
        from .combined import combine

        settings: dict[str, Any] = {
            "device": device,
            "threads": threads,
            "precision": precision,
            "backend": backend,
        }
        settings |= {"revision": revision, "labels": labels, "threshold": threshold}
        names = dict.fromkeys(each.strip() for each in name.split(","))
        return combine([load(each, **settings) for each in names])
    options = Options.of(device, threads, precision, backend, labels, threshold)
    folder = _fetch(name, revision)
    model = open_folder(folder, options)
    model.name, model.folder = os.fspath(name), folder
    if is_hub_id(name):
        revision = folder.name  # the commit, so that an unpickled copy is the same model
    elif name not in bundled_names():
        name = folder
    settings = {**options._asdict(), "threads": threads, "revision": revision}
    model._reload = partial(load, name, **settings)
    return model


def score(texts: Any, *, level: str = "text") -> Any:
    """Scores a str, or a column of texts, with the default model."""
    return _default_model().score(texts, level=level)


def open_folder(folder: Path, options: Options) -> Model:
    with reading_model(folder):
        if (folder / MANIFEST).exists():
            manifest = read_manifest(folder)
        elif (folder / "config.json").exists():
            from .transformer.checkpoint import describe_checkpoint

            manifest = describe_checkpoint(folder)
        else:
            raise ModelError(f"{folder} is not a model: it has no {MANIFEST} and no config.json")
        if manifest["kind"] not in _KINDS:
            raise ModelError(f"{folder} holds an unknown kind of model: {manifest['kind']!r}")
        module = import_module(f".{_KINDS[manifest['kind']]}", __package__)
        model: Model = module.open_model(folder, manifest, options)
        model.task = manifest.get("task", model.task)
        model.scripts = manifest.get("scripts", model.scripts)
        if (folder / NOTICE).exists():
            model.notice = (folder / NOTICE).read_text("utf-8")
        return model


def _fetch(name: str | os.PathLike[str], revision: str | None) -> Path:
    folder = find_folder(name, revision, ["config.json", *TOKENIZER_FILES])
    if is_hub_id(name):
        from .transformer.checkpoint import has_known_architecture, safetensors_in

        # The configuration says which weights we can use, and those are hundreds of megabytes.
        with reading_model(name):
            known = has_known_architecture(folder)
        if known and not (folder / "model.safetensors").exists():
            find_folder(name, folder.name, SAFETENSORS_FILES)
        if not (known and safetensors_in(folder)):
            find_folder(
                name,
                folder.name,
                [f"{file}{data}" for file in ONNX_FILES for data in ("", "_data", ".data")],
            )
    return folder


@cache
def _default_model() -> Model:
    return load()
