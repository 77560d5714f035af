"""Options and output that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..combined import combine
from ..errors import InputError
from ..files.formats import FORMATS, Reading
from ..loading import DEFAULT_MODEL, load
from ..model import Model
from ..options import BACKENDS, PRECISIONS, Options
from ..scripts import unreadable
from ..texts import as_texts

if TYPE_CHECKING:
    from ..lexicon.model import Lexicon

_MODEL_SETTINGS = (
    "names",
    "lexicons",
    "categories",
    "revision",
    "labels",
    "threshold",
    "device",
    "threads",
    "precision",
    "backend",
)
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
        callback=comma_separated,
        help="A bundled name, a folder or a Hugging Face id; several with commas. "
        f"[default: {DEFAULT_MODEL}]",
    ),
    click.option(
        "--lexicon",
        "lexicons",
        multiple=True,
        metavar="FILE",
        help="Words to add, change or remove. The default model is then lexicon.",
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


def _as_reading(command: Command) -> Command:
    @wraps(command)
    def gathered(
        column: str | None, input_format: str | None, encoding: str, sheet: str | None, **rest: Any
    ) -> Any:
        return command(reading=Reading(column, input_format, encoding, sheet), **rest)

    return gathered


def _categories(_context: object, _option: object, values: Sequence[str]) -> dict[str, list[str]]:
    parts = (value.partition("=") for value in values)
    return {
        name.strip(): [term for term in terms.split(",") if term.strip()]
        for name, _, terms in parts
    }


label_option = click.option(
    "--label-column", help="[default: the one named label, sentiment, stars or the like]"
)
category_option = click.option(
    "--category",
    "categories",
    multiple=True,
    callback=_categories,
    metavar="NAME=TERM,...",
    help="Groups the aspects that are found.",
)
target_options = _all_of(
    click.option("--target", help="Of an aspect or stance model: the same for every row."),
    click.option("--target-column", help="The column that holds each row's target."),
)
input_options = _all_of(
    click.option("-c", "--column", help="The column that holds the text."),
    click.option(
        "--format", "input_format", type=click.Choice(FORMATS), help="[default: by extension]"
    ),
    click.option("--encoding", default="utf-8", show_default=True),
    click.option("--sheet", help="Of a workbook that has several."),
    _as_reading,
)


def model_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Takes out those for `load_model`."""
    return {name: settings.pop(name) for name in _MODEL_SETTINGS if name in settings}


def load_models(
    names: Sequence[str] | None,
    lexicons: Sequence[str] = (),
    categories: dict[str, list[str]] | None = None,
    **settings: Any,
) -> list[Model]:
    models: list[Any] = (
        _with_lexicons(names, lexicons, settings)
        if lexicons
        else [load(name, **settings) for name in names or [DEFAULT_MODEL]]
    )
    if categories and not any(hasattr(model, "with_categories") for model in models):
        raise InputError("--category needs --model aspect")
    return [
        m.with_categories(categories) if categories and hasattr(m, "with_categories") else m
        for m in models
    ]


def _with_lexicons(
    names: Sequence[str] | None, files: Sequence[str], settings: dict[str, Any]
) -> list[Model]:
    from ..lexicon.files import read_lists
    from ..lexicon.model import Lexicon
    from ..lexicon.word_list import WordList

    lists = [read_lists([file], None) for file in files]
    if not names and any(each.stands_alone for each in lists):
        options = Options.of(
            **{name: value for name, value in settings.items() if name != "revision"}
        )
        options.require_cpu("lexicon")
        whole = WordList()
        for each in lists:
            whole.join(each)
        own = Lexicon.of_list(whole, Path(files[0]).stem, options.threads)
        own.labels = options.name_labels(own.labels)
        return [own.rebuilt(own.terms, own.rules) if options.labels else own]
    models = [load(name, **settings) for name in names or ["lexicon"]]
    if not any(isinstance(model, Lexicon) for model in models):
        raise InputError(
            "--lexicon edits lexicon, socal, sentistrength, pattern or a lexicon of your own"
        )
    for each in lists:
        models = [m.edit(each.on_scale(m.scale)) if isinstance(m, Lexicon) else m for m in models]
    return models


def load_model(**settings: Any) -> Model:
    return combine(load_models(**settings))


def load_lexicon(name: str, edits: Sequence[str]) -> "Lexicon":
    from ..lexicon.model import Lexicon

    if not isinstance(model := load_model(names=[name], lexicons=edits), Lexicon):
        raise InputError(f"{name} is not a lexicon that can be edited")
    return model


def say_if_unreadable(model: Model, texts: Sequence[str]) -> None:
    if message := unreadable(as_texts(texts).count_scripts(len(texts)), model.scripts):
        say(f"{model.name}: {message}")


def say(message: str) -> None:
    click.echo(message, err=True)
