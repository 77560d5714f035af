import json
import platform
from typing import Any

import click

from .. import __version__, _core
from ..loading import DEFAULT_MODEL
from ..sources import bundled_names
from .common import load_models


@click.command()
@click.option("-m", "--model", "name", help="Also load this model, and say how it runs.")
@click.option("--json", "as_json", is_flag=True)
def info(name: str | None, as_json: bool) -> None:
    """Show what valent has found on this machine."""
    from ..hardware import describe_hardware, installed_version
    from ..transformer.cache import cache_folder

    facts: dict[str, Any] = {
        "valent": __version__,
        "python": platform.python_version(),
        **describe_hardware(),
        "supported kernels": _core.supported_isas(),
        "onnxruntime": installed_version("onnxruntime"),
        "onnxruntime-gpu": installed_version("onnxruntime-gpu"),
        "bundled models": bundled_names(),
        "default model": DEFAULT_MODEL,
        "cache": str(cache_folder()),
    }
    for model in load_models([name]) if name else ():
        facts |= {key: getattr(model, key) for key in ("name", "backend", "precision", "device")}
        facts["labels"] = list(model.labels)
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    for key, value in facts.items():
        click.echo(f"{key:18} {(', '.join(value) if isinstance(value, list) else value) or 'none'}")
