"""Large inputs and long runs: how time and memory grow, and how soon Ctrl-C is heard."""

import random
import signal
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pytest

import valent
from test_server import serving
from valent.features import hash_texts

pytestmark = pytest.mark.filterwarnings("ignore::valent.scripts.ScriptWarning")

# Each call, and the bytes of a text that it gets through in some hundredths of a second.
JOBS = {
    **{
        name: (lambda name=name: valent.load(name).score, 1_000_000)
        for name in ("lexicon", "vader", "pattern", "socal", "sentistrength", "linear")
    },
    "hash_texts": (lambda: hash_texts, 1_000_000),
    "WordPiece": (lambda: valent.Tokenizer.load("transformer").encode, 1_000_000),
    "sentences": (lambda: partial(valent.load("lexicon").score, level="sentence"), 1_000_000),
    "transformer": (lambda: valent.load("transformer").score, 5_000),
    "aspect": (lambda: valent.load("aspect").score, 5_000),
    "stance": (lambda: partial(valent.load("stance").score, target="film"), 5_000),
}


@pytest.mark.parametrize("job", JOBS)
def test_ten_times_the_text(note, corpus, job):
    make, size = JOBS[job]
    run, ratios = make(), {}
    units = {"prose": corpus("imdb", 1)[0], "emoji": "😍", "negators": "not ", "one word": "ab"}
    for kind, unit in units.items():
        small = unit * (size // len(unit.encode()))
        short, long = (
            min(timeit.repeat(partial(run, [text]), number=1, repeat=3))
            for text in (small, small * 10)
        )
        ratios[kind] = long / short
    note(
        f"{job}, ten times {size:,} bytes: " + ", ".join(f"{k} {r:.1f}x" for k, r in ratios.items())
    )
    assert ratios["prose"] > 1


@pytest.mark.parametrize("job", JOBS)
def test_the_longest_wait_for_ctrl_c(note, corpus, job):
    """A timer's signal stands for Ctrl-C, in the first seconds of a million reviews."""
    run, texts = JOBS[job][0](), corpus("imdb", 1000) * 1000
    heard = [time.perf_counter()]

    def hear(*_):
        heard.append(time.perf_counter())
        if heard[-1] - heard[0] > 2:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

    usual = signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    with suppress(TimeoutError):
        run(texts)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, usual)
    longest = np.diff([*heard, time.perf_counter()]).max()
    note(f"{job}: at most {longest:.2f} s until a signal is heard")
    assert len(heard) > 1


def megabytes(process="self"):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) // 256


@pytest.mark.parametrize("name", ["lexicon", "linear", "vader"])
def test_ten_million_calls(corpus, note, name):
    texts, score, sizes = corpus("tweets", 10_000), valent.load(name).score, []
    for _ in range(1000):
        for text in texts:
            score(text)
        sizes.append(megabytes())
    note(f"{name}, ten million calls: {sizes[0]} to {sizes[-1]} MB")
    assert sizes[-1] - sizes[0] < 5


def test_ten_minutes_of_mixed_requests(corpus, note):
    texts, sizes, deadline = (
        corpus("tweets", 3000) + corpus("imdb", 300),
        [],
        time.monotonic() + 600,
    )

    def caller(seed):
        chance, count = random.Random(seed), 0
        with httpx.Client(base_url=client.base_url, trust_env=False, timeout=300) as own:
            while time.monotonic() < deadline:
                body = {"texts": chance.sample(texts, chance.choice((1, 1, 1, 8, 60)))}
                own.post(
                    "/v1/score", json=body | {"level": chance.choice(("text", "sentence"))}
                ).raise_for_status()
                count += 1
        return count

    with serving() as (client, process), ThreadPoolExecutor(8) as pool:
        counts = pool.map(caller, range(8))
        while time.monotonic() < deadline:
            time.sleep(60)
            sizes.append(megabytes(process.pid))
        note(f"server, {sum(counts):,} requests: MB each minute {sizes}")
    assert sizes[-1] < 1.1 * sizes[1]
