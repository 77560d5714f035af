"""Pickles a model that has no folder to be loaded from again, as the files that it would save."""

import tempfile
from pathlib import Path

from .loading import load
from .model import Model
from .transformer.cache import without_cache


def pack(model: Model) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="valent-") as folder:
        model.save(folder)
        paths = (path for path in Path(folder).rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def unpack(files: dict[str, bytes], name: str) -> Model:
    folder = tempfile.TemporaryDirectory(prefix="valent-")
    for relative, data in files.items():
        path = Path(folder.name, relative)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    with without_cache():  # no later load would find this folder again
        model = load(folder.name)
    model.name, model.folder, model._reload = name, None, None
    vars(model)["_unpacked"] = folder  # an encoder reads its weights again when it is saved
    return model
