from pathlib import Path

import click

from .common import say


@click.command()
@click.argument("model")
@click.option("-o", "--output", type=Path, required=True, help="The model folder to write.")
@click.option("--revision", help="Of a Hugging Face model.")
def export(model: str, output: Path, revision: str | None) -> None:
    """Convert any Hugging Face text classifier into a model folder, through optimum."""
    from ..transformer.export import export_model

    export_model(model, output, revision)
    say(f"wrote {output}; use it with --model {output}")
