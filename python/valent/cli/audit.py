import json
from typing import Any

import click

from ..files.formats import Reading
from .common import input_options, load_models, model_options


@click.command()
@click.argument("file", required=False)
@model_options
@input_options
@click.option("--target", help="Of an aspect or stance model.")
@click.option("--json", "as_json", is_flag=True)
def audit(
    file: str | None, reading: Reading, target: str | None, as_json: bool, **settings: Any
) -> None:
    """Measure score gaps by gender and race, and run behaviour tests.

    FILE has the columns text, gender or race, and template or person. Without it, built-in
    sentences are used.
    """
    from .. import auditing
    from ..files.reading import open_table

    sentences = None
    if file:
        with open_table(file, reading) as table:
            names = ["text" if name == table.text_column else name for name in table.columns]
            sentences = [
                row
                for batch in table.batches
                for row in batch.rows.rename_columns(names).to_pylist()
            ]
    found = {
        model.name: auditing.audit(model, sentences, target) for model in load_models(**settings)
    }
    if as_json:
        click.echo(json.dumps({name: each.to_dict() for name, each in found.items()}, indent=2))
    else:
        click.echo("\n\n".join(f"{name}\n{each}" for name, each in found.items()))
