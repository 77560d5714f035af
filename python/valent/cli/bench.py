import json
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from .. import __version__
from ..errors import InputError, import_extra
from ..files.formats import Reading
from .common import comma_separated, input_options, runtime_options, say

_MOST_TEXTS = 20_000


def _counts(context: click.Context, option: click.Parameter, value: str) -> list[int]:
    kind: Any = click.IntRange(1)
    return [kind.convert(item, option, context) for item in value.split(",")]


@click.command()
@click.argument("file", required=False)
@click.option(
    "-m",
    "--model",
    "names",
    callback=comma_separated,
    help="With commas. distilbert-shape and bert-base-shape run on random weights.  "
    "[default: the four main models and both shapes]",
)
@runtime_options
@input_options
@click.option("--batch-sizes", default="1,32,1024", show_default=True, callback=_counts)
@click.option(
    "--lengths",
    default="16,128",
    show_default=True,
    callback=_counts,
    help="In words, without a FILE.",
)
@click.option(
    "--concurrency",
    default="1,32",
    show_default=True,
    callback=_counts,
    help="Callers of one Batcher.",
)
@click.option(
    "--seconds", type=click.FloatRange(0), default=0.5, show_default=True, help="For each row."
)
@click.option("--peers/--no-peers", default=True, help="Also time the peers that are installed.")
@click.option("--json", "json_path", type=Path, help="Write the results here too.")
@click.option("--plot", "plot_path", type=Path, help="Draw them here, as .png, .svg or .pdf.")
def bench(
    file: str | None,
    names: list[str] | None,
    reading: Reading,
    batch_sizes: list[int],
    lengths: list[int],
    concurrency: list[int],
    seconds: float,
    peers: bool,
    json_path: Path | None,
    plot_path: Path | None,
    **settings: Any,
) -> None:
    """Measure speed on this machine, on built-in text or on FILE. Needs no network."""
    from ..bench import report
    from ..bench.shapes import SHAPES
    from ..bench.sweep import Sweep, made_up_texts
    from ..hardware import describe_hardware

    if plot_path:
        import_extra("matplotlib", "bench")
        if plot_path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise click.UsageError("--plot takes a .png, .svg or .pdf file")
    if file:
        corpora = {"file": _read_texts(file, reading)}
    else:
        corpora = {
            f"{words} words": made_up_texts(words, max(2048, *batch_sizes)) for words in lengths
        }
    on_cuda = settings["device"].startswith("cuda")
    names = names or [
        *([] if on_cuda else ["lexicon", "linear", "cascade"]),
        "transformer",
        *SHAPES,
    ]
    hardware = describe_hardware()
    machine = ", ".join(
        [
            f"{hardware['processor']} ({hardware['threads']} threads, {hardware['kernels']})",
            *hardware["gpus"],
        ]
    )
    click.echo(f"valent {__version__} on {machine}")

    sweep = Sweep(corpora, batch_sizes, concurrency, seconds, peers, say)
    records: list[dict[str, Any]] = []
    for record in chain.from_iterable(sweep.run(name, settings) for name in names):
        if not records or records[-1]["model"] != record["model"]:
            click.echo(f"\n{record['model']} on {record['device']}\n{report.table_line(None)}")
        click.echo(report.table_line(record))
        records.append(record)
    if json_path:
        json_path.write_text(
            json.dumps({"valent": __version__, "hardware": hardware, "results": records}, indent=2)
        )
    if plot_path:
        report.plot(records, machine, plot_path)


def _read_texts(path: str, reading: Reading) -> list[str]:
    from ..files.reading import open_table
    from ..texts import as_texts

    with open_table(path, reading) as table:
        cells = (text for batch in table.batches for text in as_texts(batch.texts).to_list())
        if not (texts := list(islice(filter(None, cells), _MOST_TEXTS))):
            raise InputError(f"{path} holds no text")
    return texts
