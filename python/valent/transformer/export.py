"""Converts classifiers of other architectures to ONNX, through optimum."""

import tempfile
from pathlib import Path
from typing import Any

from ..errors import ModelError, import_extra
from ..manifest import write_folder
from ..tokenizer import Tokenizer, read_spec
from .checkpoint import describe_checkpoint, describe_task
from .weights import open_weights


def export_model(name: str, folder: Path, revision: str | None = None) -> None:
    exporter = import_extra("optimum.exporters.onnx", "export")
    transformers = import_extra("transformers", "export")

    def write(staged: Path) -> dict[str, Any]:
        with tempfile.TemporaryDirectory(dir=staged) as temporary:
            exported = Path(temporary)
            try:
                # Optimum would give a model without a classifier a random one.
                config = transformers.AutoConfig.from_pretrained(name, revision=revision)
                describe_task(config.to_dict(), name)
                exporter.main_export(
                    name, exported, task="text-classification", revision=revision or "main"
                )
            except ModelError:
                raise
            except Exception as error:  # optimum, torch and the hub client each have their own
                raise ModelError(f"optimum could not export {name}: {error}") from error
            manifest = describe_checkpoint(exported)
            Tokenizer(read_spec(exported)).save(staged)
            return manifest | open_weights(exported, manifest).write(staged)

    write_folder(folder, write)
