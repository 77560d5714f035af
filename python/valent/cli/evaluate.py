import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..files.formats import Reading
from .common import input_options, label_option, load_models, model_options, target_options

if TYPE_CHECKING:
    from ..evaluation import Evaluation


@click.command()
@click.argument("file")
@model_options
@input_options
@label_option
@target_options
@click.option("--json", "as_json", is_flag=True)
def evaluate(
    file: str,
    reading: Reading,
    label_column: str | None,
    target: str | None,
    target_column: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure one or more models against the labels in FILE."""
    from ..evaluation import compare
    from ..files.labelled import read_labelled
    from ..results import Results

    models = load_models(**settings)
    if (target or target_column) and not any(model.takes_target for model in models):
        raise click.UsageError("only aspect and stance models take a target")
    labels: list[Any] = []
    scored: list[list[Results]] = [[] for _ in models]
    for texts, given in read_labelled([file], reading, label_column, target_column=target_column):
        labels += given or ()
        for model, parts in zip(models, scored, strict=True):
            parts.append(model.score(texts, target if model.takes_target else None))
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
        if each.confusion.ndim > 2:
            _table(
                [name, "precision", "recall", "F1", "rows"],
                ([k, *v] for k, v in each.per_class.items()),
            )
            continue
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
