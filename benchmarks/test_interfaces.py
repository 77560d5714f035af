"""Every model through every interface, on several sizes and kinds of text; and start-up."""

import random
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, islice

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import valent
import valent.integrations.pandas
import valent.integrations.polars
from test_server import serving
from valent.sources import bundled_names

SIZES = (1, 100, 10_000, 1_000_000)
_LONGEST_SECONDS = 6  # a size that would take longer is left out
_EMOJI = "😍😡🎉👍🏽😭🔥💔🙏"

pytestmark = pytest.mark.filterwarnings("ignore::valent.scripts.ScriptWarning")


@pytest.fixture(scope="module")
def kinds(records):
    chance = random.Random(0)
    tweets = [row["text"] for row in records("semeval2018_ec/train")]
    return {
        "tweets": tweets,
        "reviews": [
            row["text"] for row in records("amazon_instruments/all") if len(row["text"]) > 800
        ],
        "Cyrillic": [row["text"] for row in records("sentirueval2016_banks/test")],
        "CJK": [
            "".join(chr(chance.randrange(0x4E00, 0x5600)) for _ in range(40)) + "。"
            for _ in range(3000)
        ],
        "emoji": [
            " ".join(word + chance.choice(_EMOJI) for word in text.split()[:10]) for text in tweets
        ],
    }


def seconds_of(run):
    timings, deadline = [], time.perf_counter() + 0.1
    while not timings or time.perf_counter() < deadline:
        started = time.perf_counter()
        run()
        timings.append(time.perf_counter() - started)
    return sorted(timings)[len(timings) // 2]


def interfaces(model, batcher, client, folder):
    """Each takes the texts, and returns the call to time."""
    target = "it" if model.needs_target else None

    def command(texts):
        pl.DataFrame({"text": texts}).write_csv(folder / "in.csv")
        arguments = [
            "score",
            folder / "in.csv",
            "-o",
            folder / "out.csv",
            "-m",
            model.name,
            *(["--target", target] if target else []),
        ]
        return lambda: subprocess.run(
            [sys.executable, "-m", "valent", *arguments], check=True, capture_output=True
        )

    def holding(make, score):
        return lambda texts: partial(score, make(texts))

    def post(texts):
        for first in range(0, len(texts), 10_000):
            client.post(
                "/v1/score", json={"texts": texts[first : first + 10_000], "target": target}
            ).raise_for_status()

    toward = "it" if model.takes_target else None
    return {
        "calls": holding(list, lambda texts: [model.score(text, target) for text in texts]),
        "list": holding(list, lambda texts: model.score(texts, target)),
        "Arrow": holding(pa.array, lambda texts: model.score(texts, target)),
        "sentences": holding(list, lambda texts: model.score(texts, target, "sentence")),
        "pandas": holding(pd.Series, lambda texts: texts.valent.score(model, target=toward)),
        "Polars": holding(
            lambda texts: pl.DataFrame({"t": texts}),
            lambda frame: frame.select(pl.col("t").valent.score(model, target=toward)),
        ),
        "batcher": holding(list, lambda texts: batcher.score(texts, target)),
        "HTTP": holding(list, post),
        "CLI": command,
    }


@pytest.mark.parametrize("name", bundled_names())
def test_every_interface(kinds, note, tmp_path, name):
    """Microseconds for each text. Texts are numbered, so that none is spared as a repeat."""
    model = valent.load(name)
    target = "it" if model.needs_target else None
    pace = {
        kind: seconds_of(lambda each=texts[:20]: model.score(each, target)) / 20
        for kind, texts in kinds.items()
    }
    with valent.Batcher(model) as batcher, serving("-m", name) as (client, _):
        for way, prepare in interfaces(model, batcher, client, tmp_path).items():
            cells, slowness = [], 10 if way in ("HTTP", "sentences") else 1
            for kind, texts in kinds.items() if way != "CLI" else [("tweets", kinds["tweets"])]:
                sizes = SIZES if kind == "tweets" else SIZES[1:3] if way == "list" else SIZES[1:2]
                figures = [
                    seconds_of(
                        prepare(
                            [f"{text} {n}" for n, text in enumerate(islice(cycle(texts), size))]
                        )
                    )
                    / size
                    for size in sizes
                    if size <= 100 or size * pace[kind] * slowness < _LONGEST_SECONDS
                ]
                cells.append(f"{kind} " + "/".join(f"{1e6 * figure:,.1f}" for figure in figures))
            note(f"{name:17}{way:10}" + "  ".join(cells))
    assert cells


@pytest.mark.parametrize("system", ["import numpy", "valent lexicon", "valent transformer"])
def test_start_up(race, system):
    code = (
        f"import valent; valent.load({system.split()[1]!r}).score('Good.')"
        if "valent" in system
        else system
    )
    race(
        "start-up", system, lambda: subprocess.run([sys.executable, "-c", code], check=True), 1, 15
    )
