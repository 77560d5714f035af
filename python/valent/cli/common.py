"""Options and output that several commands share."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ..files.formats import FORMATS
from ..loading import DEFAULT_MODEL, load
from ..model import Model
from ..options import BACKENDS, PRECISIONS

Command = Callable[..., Any]


def _all_of(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def comma_separated(_context: object, _option: object, value: str | None) -> list[str] | None:
    return None if value is None else list(dict.fromkeys(item.strip() for item in value.split(",")))


runtime_options = _all_of(
    click.option(
        "--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or cuda:all."
    ),
    click.option(
        "--threads", type=click.IntRange(1), help="[default: all that this process may use]"
    ),
    click.option("--precision", type=click.Choice(PRECISIONS), default="auto"),
    click.option("--backend", type=click.Choice(BACKENDS), default="auto"),
)
model_options = _all_of(
    click.option(
        "-m",
        "--model",
        "names",
        default=DEFAULT_MODEL,
        show_default=True,
        callback=comma_separated,
        help="A bundled name, a folder or a Hugging Face id; several with commas.",
    ),
    click.option("--revision", help="Of a Hugging Face model."),
    click.option(
        "--labels", callback=comma_separated, help="Names for the model's classes, in order."
    ),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        help="Of a cascade: higher is slower and more accurate.",
    ),
    runtime_options,
)
input_options = _all_of(
    click.option("-c", "--column", help="The column that holds the text."),
    click.option(
        "--format", "input_format", type=click.Choice(FORMATS), help="[default: by extension]"
    ),
    click.option("--encoding", default="utf-8", show_default=True),
    click.option("--sheet", help="Of a workbook that has several."),
)


def load_models(names: Sequence[str], **settings: Any) -> list[Model]:
    return [load(name, **settings) for name in names]


def say(message: str) -> None:
    click.echo(message, err=True)
