"""Measurements as a table and as a plot."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ..errors import import_extra

_COLUMNS = {  # title, width, format
    "system": ("system", -22, ""),
    "precision": ("", -5, ""),
    "texts": ("texts", -10, ""),
    "batch_size": ("batch", 6, ","),
    "concurrency": ("callers", 7, ","),
    "docs_per_second": ("docs/s", 11, ",.0f"),
    "tokens_per_second": ("tokens/s", 12, ",.0f"),
    "p50_ms": ("p50 ms", 9, ".3f"),
    "p99_ms": ("p99 ms", 9, ".3f"),
    "memory_mb": ("MB", 6, ",.0f"),
    "gpu_memory_mb": ("GPU MB", 7, ",.0f"),
    "share_of_peak": ("of peak", 7, ".0%"),
}


def table_line(record: dict[str, Any] | None) -> str:
    """Without a record, the titles."""
    cells = []
    for key, (title, width, style) in _COLUMNS.items():
        cell = (
            title if record is None else "-" if record[key] is None else format(record[key], style)
        )
        cells.append(cell.ljust(-width) if width < 0 else cell.rjust(width))
    return " ".join(cells)


def plot(records: list[dict[str, Any]], title: str, path: Path) -> None:
    """Documents a second against batch size, with a panel for each kind of text."""
    corpora = list(dict.fromkeys(record["texts"] for record in records))
    models = list(dict.fromkeys(record["model"] for record in records))
    systems = list(dict.fromkeys(record["system"] for record in records))
    figure = import_extra("matplotlib.figure", "bench").Figure(
        (4 + 4 * len(corpora), 4.5), layout="constrained"
    )
    panels = figure.subplots(1, len(corpora), sharey=True, squeeze=False)[0]
    for corpus, panel in zip(corpora, panels, strict=True):
        lines = defaultdict(list)
        for record in records:
            if record["texts"] == corpus:
                lines[record["model"], record["system"], record["concurrency"]].append(
                    (record["batch_size"], record["docs_per_second"])
                )
        for (model, system, callers), points in lines.items():
            style = (
                "*"
                if callers > 1
                else "o-"
                if system == "valent"
                else "sv^D"[systems.index(system) % 4] + ":"
            )
            label = f"{model}, {system}" + (f", {callers} callers" if callers > 1 else "")
            panel.loglog(
                *zip(*points, strict=True), style, color=f"C{models.index(model)}", label=label
            )
        panel.set(title=corpus, xlabel="batch size")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("documents a second")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside right center", fontsize="x-small"
    )
    figure.suptitle(title)
    figure.savefig(path, dpi=120)
