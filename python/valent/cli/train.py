from pathlib import Path
from typing import Any

import click

from ..files.formats import Reading
from ..manifest import check_writable
from .common import input_options, label_option, say


def _range(_context: object, _option: object, value: str | None) -> tuple[int, int] | None:
    try:
        sizes = [int(size) for size in value.split("-")] if value else None
    except ValueError:
        raise click.BadParameter("write it as 1-2, or 0 for none") from None
    return (sizes[0], sizes[-1]) if sizes else None


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The model's folder."
)
@input_options
@label_option
@click.option(
    "--method",
    type=click.Choice(["logistic", "svm", "nb", "nbsvm", "head", "transformer"]),
    default="logistic",
    show_default=True,
)
@click.option("--start", help="A linear model to train further, or none to ignore the bundled one.")
@click.option("--base", help="The encoder for head and transformer. [default: transformer]")
@click.option(
    "--teacher", help="Learn this model's answers; labels count only with --label-column."
)
@click.option("--multi-label", is_flag=True, help="Split labels at , and ; as well as at |.")
@click.option(
    "--class-weight", type=click.Choice(["balanced", "none"]), default="balanced", show_default=True
)
@click.option("--tfidf/--no-tfidf", default=True)
@click.option("--calibrate/--no-calibrate", default=True)
@click.option("--c", type=float, help="Higher fits the rows more closely.")
@click.option("--ngrams", callback=_range, help="Of words, as 1-2.")
@click.option("--char-ngrams", callback=_range, help="As 3-5, or 0 for none.")
@click.option("--pos", is_flag=True, default=None, help="Add the kinds of adjective and adverb.")
@click.option(
    "--select",
    type=click.Choice(["chi2", "mutual_information"]),
    help="Keep only the best features.",
)
@click.option("--keep", type=int, help="How many, with --select. [default: 20000]")
@click.option("--epochs", type=int, help="Of fine-tuning.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--threads", type=click.IntRange(1))
def train(
    files: tuple[str, ...], output: Path, reading: Reading, label_column: str | None, **options: Any
) -> None:
    """Fit a model to the labels in FILE, and save it."""
    from ..files.labelled import read_labelled
    from ..training.train import train_in_batches

    check_writable(output)
    given: dict[str, Any] = {
        name: None if value == "none" else value
        for name, value in options.items()
        if value is not None
    }
    batches = read_labelled(files, reading, label_column, optional="teacher" in given)
    train_in_batches(batches, progress=True, **given).save(output)
    say(f"saved to {output}; use it with: valent score --model {output}")
