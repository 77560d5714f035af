from pathlib import Path
from typing import Any

import click

from ..files.formats import Reading
from ..lexicon.rules import LANGUAGES, METHODS
from .common import comma_separated, input_options, label_option, load_lexicon, say

_output = click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The model's folder."
)
_model = click.option(
    "-m", "--model", "name", default="lexicon", show_default=True, help="The lexicon to start from."
)
_method = click.option("--method", type=click.Choice(list(METHODS)), help="The rules to score by.")


@click.group()
def lexicon() -> None:
    """Make a lexicon model."""


@lexicon.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_output
@_method
@click.option("--language", type=click.Choice(LANGUAGES))
@click.option(
    "--scale", type=float, help="The strongest valence. [default: by the format or the values]"
)
@click.option("--encoding", help="[default: utf-8]")
@click.option(
    "--votes",
    type=click.IntRange(1),
    help="Read each FILE apart, and keep what this many agree on.",
)
def read(files: tuple[str, ...], output: Path, votes: int | None, **settings: Any) -> None:
    """From word lists alone."""
    from ..lexicon.model import Lexicon

    each = (Lexicon.read(file, **settings) for file in files)
    _save(Lexicon.merge(each, votes) if votes else Lexicon.read(*files, **settings), output)


@lexicon.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@_output
@_model
@_method
def edit(files: tuple[str, ...], output: Path, name: str, method: str | None) -> None:
    """From another lexicon, with the words in FILE added, changed or removed."""
    _save(load_lexicon(name, files).with_rules(method), output)


@lexicon.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_output
@input_options
@label_option
@click.option("--positive", callback=comma_separated, help="Seed words, in place of labels.")
@click.option("--negative", callback=comma_separated)
@click.option("--language", type=click.Choice(LANGUAGES), default="en")
@click.option("--min-count", type=click.IntRange(1), default=2, show_default=True)
def induce(
    files: tuple[str, ...],
    output: Path,
    reading: Reading,
    label_column: str | None,
    positive: list[str] | None,
    negative: list[str] | None,
    **settings: Any,
) -> None:
    """From the texts in FILE, with their labels or with seed words."""
    from ..files.labelled import read_all, read_labelled
    from ..lexicon.model import Lexicon

    texts, labels = read_all(
        read_labelled(files, reading, label_column, optional=bool(positive or negative))
    )
    _save(
        Lexicon.induce(
            texts, labels or None, positive=positive or (), negative=negative or (), **settings
        ),
        output,
    )


@lexicon.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_output
@_model
@input_options
@label_option
def tune(
    files: tuple[str, ...], output: Path, name: str, reading: Reading, label_column: str | None
) -> None:
    """From another lexicon, with its neutral band fitted to the labels in FILE."""
    from ..files.labelled import read_all, read_labelled

    _save(
        load_lexicon(name, ()).tune(*read_all(read_labelled(files, reading, label_column))), output
    )


def _save(model: Any, output: Path) -> None:
    model.save(output)
    say(
        f"saved {len(model):,} terms to {output}, neutral from "
        f"{model.rules['neutral_below']:g} to {model.rules['neutral_above']:g}"
    )
