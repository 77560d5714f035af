import json
import sys
from typing import Any

import click

from ..files.formats import OUTPUT_FORMATS
from ..model import Model
from ..results import Result
from .common import (
    category_option,
    input_options,
    load_model,
    model_options,
    model_settings,
    say,
    say_if_unreadable,
    target_options,
)


class _WithoutPandas:
    """Arrow and DuckDB import pandas wherever it is installed, which is a third of a small job."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@click.command()
@click.argument("inputs", metavar="FILE...", nargs=-1)
@click.option("-t", "--text", "texts", multiple=True, help="Score this text instead of a file.")
@click.option("-o", "--output", help="[default: standard output]")
@model_options
@input_options
@target_options
@category_option
@click.option(
    "--level",
    type=click.Choice(["text", "sentence"]),
    default="text",
    help="With sentence, a row for each.",
)
@click.option("--output-format", type=click.Choice(OUTPUT_FORMATS), help="[default: by extension]")
@click.option("--probs", is_flag=True, help="Add each class's probability.")
@click.option("--prefix", help="Of the added columns. [default: the task, such as sentiment]")
@click.option("--verbatim", is_flag=True, help="Do not escape cells that a spreadsheet would run.")
@click.option("--rejects", help="Write malformed rows to this file, and go on.")
def score(texts: tuple[str, ...], **settings: Any) -> None:
    """Add sentiment columns to files. FILE may be a folder, a glob, a URL, or - for stdin."""
    for_model = model_settings(settings)
    if bool(texts) == bool(settings["inputs"]):
        raise click.UsageError("give either files (- for standard input) or --text")
    if settings["output"] == "-":
        settings["output"] = None
    if texts and (settings["output"] or settings["target_column"]):
        raise click.UsageError("--text prints its result; -o and --target-column are for files")
    if texts:
        return _print(load_model(**for_model), texts, settings["target"], settings["level"])

    sys.meta_path.insert(0, _WithoutPandas())
    from ..files.job import Job

    job = Job(**settings)
    job.check()
    job.run(load_model(**for_model), say)


def _print(model: Model, texts: tuple[str, ...], target: str | None, level: str) -> None:
    say_if_unreadable(model, texts)
    names = [part.name for part in getattr(model, "parts", {}).values()]
    for text in texts:
        scored = model.score(text, target, level)
        for record in [scored.to_dict()] if isinstance(scored, Result) else scored.to_dicts():
            parts = record.pop("parts", {}).values()
            for line in [
                {"model": name, **record, **part} for name, part in zip(names, parts, strict=False)
            ] or [record]:
                click.echo(
                    json.dumps(
                        json.loads(json.dumps(line), parse_float=lambda n: round(float(n), 6))
                    )
                )
