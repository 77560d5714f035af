from functools import partial
from pathlib import Path
from typing import Any

import click

from ..loading import load
from .common import category_option, input_options, load_model, model_options, model_settings, say


@click.command()
@click.argument("file")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="report.html", show_default=True
)
@click.option("--time", help="The column of dates or times.")
@click.option("--by", help="The column of groups to compare.")
@click.option(
    "--period",
    type=click.Choice(["hour", "day", "week", "month", "quarter", "year"]),
    help="[default: by the span of the data]",
)
@click.option("--day-first/--month-first", default=None, help="For dates like 03/04/2024.")
@click.option("--date-format", help="For other dates, as in '%d %b %Y'.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=10_000,
    show_default=True,
    help="Texts read for aspects, words and emotions.",
)
@category_option
@model_options
@input_options
def report(**settings: Any) -> None:
    """Write one HTML page about FILE, and its tables as CSV. Scores in the file are reused."""
    from ..report.build import Report

    categories = settings.pop("categories")
    for_model = model_settings(settings)
    if len(for_model["names"] or ()) > 1:
        raise click.UsageError("a report takes one model")
    heads = partial(load, threads=for_model["threads"], device=for_model["device"])
    page = Report(
        model=partial(load_model, **for_model), load_head=heads, categories=categories, **settings
    )
    page.write()
    say(f"wrote {page.output}, and its tables to {page.folder}")
