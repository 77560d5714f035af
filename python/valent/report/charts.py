"""The page's charts, as SVG."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "valent",
    "text.parse_math": False,
    "date.converter": "concise",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "axes.edgecolor": "#999999",
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def _chart(draw: Callable[..., None]) -> Callable[..., str]:
    @wraps(draw)
    def render(*arguments: Any) -> str:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about glyphs that only the browser needs
            figure, svg = Figure((10, 3), layout="constrained"), io.StringIO()
            draw(figure.subplots(), *arguments)
            figure.savefig(
                svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        return svg.getvalue()[svg.getvalue().index("<svg") :]

    return render


@_chart
def sentiment(panel: Any, trend: pa.Table, shifts: pa.Table, groups: list[str | None]) -> None:
    _bands(panel, trend, "group", "mean", groups)
    for shift in shifts.to_pylist():
        if shift["group"] in groups:
            colour = _COLOURS[groups.index(shift["group"])]
            panel.axvline(shift["period"], color=colour, linestyle=":", linewidth=1.4)
    panel.set_ylabel("mean score")


@_chart
def emotions(panel: Any, shares: pa.Table) -> None:
    totals = (
        shares.group_by("emotion")
        .aggregate([("share", "sum")])
        .sort_by([("share_sum", "descending"), ("emotion", "ascending")])
    )
    names = [name for name in totals["emotion"].to_pylist() if name != "neutral"][: len(_COLOURS)]
    if "period" in shares.column_names:
        _bands(panel, shares, "emotion", "share", names)
    else:
        by_name = {row["emotion"]: row["share"] for row in shares.to_pylist()}
        panel.bar(
            [_short(name) for name in names], [by_name[name] for name in names], color=_COLOURS
        )
    panel.yaxis.set_major_formatter(PercentFormatter(1, 0))
    panel.set(ylabel="share of texts", ylim=(0, None))


@_chart
def groups(panel: Any, table: pa.Table) -> None:
    rows = sorted(table.to_pylist(), key=lambda row: row["mean"])
    means, lows, highs = (
        np.array([row[name] for row in rows], float) for name in ("mean", "low", "high")
    )
    panel.hlines(range(len(rows)), lows, highs, color=_COLOURS[0])
    panel.plot(means, range(len(rows)), "o", color=_COLOURS[0])
    panel.set_yticks(range(len(rows)), [_short(row["group"]) for row in rows])
    panel.set(xlabel="mean score", ylim=(-0.6, len(rows) - 0.4))
    panel.figure.set_figheight(0.9 + 0.26 * len(rows))


def _bands(panel: Any, table: pa.Table, key: str, value: str, names: list[Any]) -> None:
    rows, lines = table.to_pylist(), []
    for name, colour in zip(names, _COLOURS, strict=False):
        own = [row for row in rows if row[key] == name]
        periods = [row["period"] for row in own]
        middle, low, high = (
            np.array([row[column] for row in own], float) for column in (value, "low", "high")
        )
        lines += panel.plot(periods, middle, color=colour, marker="." if len(own) < 40 else None)
        panel.fill_between(periods, low, high, color=colour, alpha=0.15, linewidth=0)
    if any(names):
        panel.legend(
            lines,
            map(_short, names),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=6,
            frameon=False,
        )


def _short(name: str) -> str:
    shown = "".join(char if char.isprintable() else " " for char in name[:25])
    return shown if len(name) < 25 else shown[:23] + "…"
