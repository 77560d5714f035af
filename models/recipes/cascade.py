"""Measures the cascade's trade-off on dev splits, and draws docs/cascade.png.

python -m models.recipes.cascade --data DIR
"""

import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import f1_score

import valent

from .command import read_arguments
from .corpora import Row

THRESHOLDS = (0, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.9, 1)


def macro_f1s(sets: list[list[Row]], first: valent.Model, second: valent.Model) -> list[float]:
    """The mean over the sets for each threshold, scoring each text only once with each model."""
    table = []
    for rows in sets:
        quick, careful = (model.score([row.text for row in rows]) for model in (first, second))
        answers = (np.where(quick.probs.max(1) < t, careful.codes, quick.codes) for t in THRESHOLDS)
        table.append(
            [f1_score([row.label for row in rows], each, average="macro") for each in answers]
        )
    return list(100 * np.mean(table, axis=0))


def main() -> None:
    corpora, _ = read_arguments(__doc__)
    first, second = valent.load("linear"), valent.load("transformer")
    dev, tweets = corpora.dev(), [row.text for row in corpora.dev()["tweets"]]
    curves = {
        "the suite's corpora": macro_f1s(list(dev.values()), first, second),
        "corpora left out of training": macro_f1s(
            list(corpora.left_out_dev().values()), first, second
        ),
    }
    rates = []
    for threshold, *scores in zip(THRESHOLDS, *curves.values(), strict=True):
        cascade, started = valent.Cascade(first, second, threshold), time.perf_counter()
        passed_on = np.mean(cascade.score(tweets).answered_by == "transformer")
        rates.append(len(tweets) / (time.perf_counter() - started))
        print(f"{threshold}: passes on {passed_on:.0%}, {rates[-1]:,.0f}/s, {np.round(scores, 1)}")

    figure = Figure((7, 4), layout="constrained")
    panel = figure.subplots()
    for name, scores in curves.items():
        panel.semilogx(rates, scores, "o-", label=name)
    for threshold, rate, score in zip(THRESHOLDS, rates, next(iter(curves.values())), strict=True):
        if threshold in (0, 0.45, 0.5, 0.6, 0.7, 1):
            panel.annotate(str(threshold), (rate, score), (3, 6), textcoords="offset points")
    panel.set(
        title="The cascade at each threshold",
        xlabel="tweets a second",
        ylabel="macro-F1 on dev splits",
    )
    panel.legend()
    panel.grid(alpha=0.3)
    figure.savefig(Path(__file__).parents[2] / "docs/cascade.png", dpi=110)


if __name__ == "__main__":
    main()
