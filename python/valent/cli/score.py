import json
from typing import Any

import click

from ..files.formats import OUTPUT_FORMATS
from .common import input_options, load_models, model_options, say

_MODEL_SETTINGS = (
    "names",
    "revision",
    "labels",
    "threshold",
    "device",
    "threads",
    "precision",
    "backend",
)


@click.command()
@click.argument("inputs", metavar="FILE...", nargs=-1)
@click.option("-t", "--text", "texts", multiple=True, help="Score this text instead of a file.")
@click.option("-o", "--output", help="[default: standard output]")
@model_options
@input_options
@click.option("--output-format", type=click.Choice(OUTPUT_FORMATS), help="[default: by extension]")
@click.option("--probs", is_flag=True, help="Add each class's probability.")
@click.option("--prefix", default="sentiment", show_default=True, help="Of the added columns.")
@click.option("--verbatim", is_flag=True, help="Do not escape cells that a spreadsheet would run.")
@click.option("--rejects", help="Write malformed rows to this file, and go on.")
def score(texts: tuple[str, ...], **settings: Any) -> None:
    """Add sentiment columns to files. FILE may be a folder, a glob, a URL, or - for stdin."""
    model_settings = {name: settings.pop(name) for name in _MODEL_SETTINGS}
    if bool(texts) == bool(settings["inputs"]):
        raise click.UsageError("give either files (- for standard input) or --text")
    if settings["output"] == "-":
        settings["output"] = None
    if texts and settings["output"]:
        raise click.UsageError("--text prints its result; -o is for files")
    if texts:
        models = load_models(**model_settings)
        for text in texts:
            for model in models:
                result = model.score(text)
                probs = {label: round(value, 6) for label, value in result.probs.items()}
                record = {"label": result.label, "score": round(result.score, 6), "probs": probs}
                click.echo(json.dumps({"model": model.name, **record} if models[1:] else record))
        return

    from ..files.job import Job

    job = Job(**settings)
    job.check()
    job.run(load_models(**model_settings), say)
