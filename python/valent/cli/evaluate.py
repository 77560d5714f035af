import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from .common import input_options, load_models, model_options

if TYPE_CHECKING:
    from ..evaluation import Evaluation

_LABEL_NAMES = ("label", "sentiment", "polarity", "class")


@click.command()
@click.argument("file")
@model_options
@input_options
@click.option("--label-column", help=f"[default: the one named {', '.join(_LABEL_NAMES)}]")
@click.option("--json", "as_json", is_flag=True)
def evaluate(
    file: str,
    column: str | None,
    input_format: str | None,
    encoding: str,
    sheet: str | None,
    label_column: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure one or more models against the labels in FILE."""
    from ..evaluation import compare
    from ..files.columns import find_column, matching_columns
    from ..files.formats import Reading
    from ..files.reading import open_table
    from ..results import Results

    models = load_models(**settings)
    labels: list[Any] = []
    scored: list[list[Results]] = [[] for _ in models]
    with open_table(file, Reading(column, input_format, encoding, sheet)) as table:
        usual = next(
            (name for name in _LABEL_NAMES if matching_columns(table.columns, name)), "label"
        )
        index = find_column(table.columns, label_column or usual, "--label-column")
        for batch in table.batches:
            labels += batch.rows[index].to_pylist()
            for model, parts in zip(models, scored, strict=True):
                parts.append(model.score(batch.texts))
    found = {
        model.name: compare(Results.join(parts), labels)
        for model, parts in zip(models, scored, strict=True)
    }
    if as_json:
        click.echo(json.dumps({name: each.to_dict() for name, each in found.items()}, indent=2))
    else:
        _show(found)


def _show(found: dict[str, "Evaluation"]) -> None:
    click.echo("In percent, with 95% intervals.\n")
    _table(
        ["model", "rows", "skipped", "accuracy", "macro-F1", "macro-recall", "calibration error"],
        (
            [name, each.rows, each.skipped]
            + [
                f"{100 * getattr(each, figure):.1f} ({100 * low:.1f}-{100 * high:.1f})"
                for figure, (low, high) in each.intervals.items()
            ]
            + [each.calibration_error]
            for name, each in found.items()
        ),
    )
    for name, each in found.items():
        click.echo()
        _table(
            [name, "precision", "recall", "F1", "rows", *(f"as {label}" for label in each.labels)],
            (
                [label, *figures, *counts]
                for (label, figures), counts in zip(
                    each.per_class.items(), each.confusion.tolist(), strict=True
                )
            ),
        )


def _table(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [
        [f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in (titles, *rows)
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for first, *rest in lines:
        click.echo("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
