"""Draws docs/overview.png: the suite's score against speed on tweets, for us and the peers."""

import time
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import f1_score
from textblob import TextBlob

import valent
from models.recipes.corpora import Corpora
from test_accuracy import DISTILBERT, SUITE, labelled, verdicts
from valent.bench import peers


def rate(run, texts):
    timings = []
    for _ in range(3):
        started = time.perf_counter()
        run(texts)
        timings.append(time.perf_counter() - started)
    return len(texts) / sorted(timings)[1]


def test_overview(request, corpus, records, note):
    pytest.importorskip("transformers")
    records("sst/test")  # skips without --data
    sets = [labelled(Corpora(request.config.getoption("--data")), name) for name in SUITE]

    def textblob(texts):
        return np.sign([TextBlob(text).sentiment.polarity for text in texts]).astype(int) + 1

    # The pipeline's labels come from the same weights on our encoder, which takes a tenth as long.
    hub = valent.load(DISTILBERT)
    systems = {
        "VADER": (lambda texts: verdicts("VADER", texts)[0], peers.vader(), 6000),
        "TextBlob": (textblob, textblob, 3000),
        "transformers' default": (
            lambda t: 2 * hub.score(t).codes,
            peers.pipeline(DISTILBERT),
            192,
        ),
    }
    for name, count in {
        "lexicon": 12_000,
        "linear": 12_000,
        "cascade": 4000,
        "transformer": 4000,
    }.items():
        model = valent.load(name)
        systems[name] = (lambda texts, model=model: model.score(texts).codes, model.score, count)

    figure = Figure((7.5, 3.6), layout="constrained")
    panel = figure.subplots()
    for name, (classify, run, count) in systems.items():
        score = 100 * np.mean([f1_score(y, classify(x), average="macro") for x, y in sets])
        speed = rate(run, corpus("tweets", count))
        colour = "#0072b2" if name in valent.sources.bundled_names() else "#777777"
        panel.semilogx(speed, score, "o", color=colour)
        shift = (-7, -3) if name in ("transformer", "lexicon", "linear") else (7, -3)
        side = "right" if shift[0] < 0 else "left"
        panel.annotate(
            name, (speed, score), shift, textcoords="offset points", color=colour, ha=side
        )
        note(f"{name}: {score:.1f} at {speed:,.0f} a second")
        assert score > 100 / 3
    panel.set(xlabel="tweets a second, on two cores", ylabel="macro-F1 on five corpora")
    panel.set_title("valent (blue) and its peers (grey)", loc="left")
    panel.grid(alpha=0.3)
    figure.savefig(Path(__file__).parent.parent / "docs/overview.png", dpi=110)
