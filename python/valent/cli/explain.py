import json
import os
import sys
from typing import Any

import click

from .common import load_model, model_options, say_if_unreadable


@click.command()
@click.argument("given", metavar="[TEXT]...", nargs=-1)
@click.option("-t", "--text", "named", multiple=True, help="The same as TEXT.")
@model_options
@click.option("--target", help="Of an aspect or stance model.")
@click.option("--format", "style", type=click.Choice(["text", "html", "json"]), default="text")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def explain(
    given: tuple[str, ...],
    named: tuple[str, ...],
    target: str | None,
    style: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show which words counted, how much and why. Without TEXT it reads standard input."""
    if len(settings["names"] or ()) > 1:
        raise click.UsageError("explain takes one model")
    if not (texts := (*given, *named)) and sys.stdin.isatty():
        raise click.UsageError("give a text to explain")
    model = load_model(**settings)
    texts = (sys.stdin.read().removesuffix("\n"),) if texts in ((), ("-",)) else texts
    say_if_unreadable(model, texts)
    for text in texts:
        found = model.explain(text, target)
        if as_json or style == "json":
            click.echo(json.dumps(found.to_dict()))
        elif style == "html":
            click.echo(found._repr_html_().encode("ascii", "xmlcharrefreplace"))
        else:
            click.echo(found.to_text(colour=not os.environ.get("NO_COLOR")))
