"""Each group times valent and its peers on the same texts, and the run ends with their ratios."""

import gzip
import json
import os
import statistics
import timeit
from collections import defaultdict
from pathlib import Path

import pytest

from valent.bench.sweep import made_up_texts

os.environ.setdefault("NNCF_CI", "1")  # with the next line, keeps the peers' telemetry off
os.environ.setdefault("CI", "true")
_TIMES = defaultdict(dict)
_NOTES = []


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="the folder of corpora; without it, made-up text")


@pytest.fixture(scope="session")
def records(request):
    def read(name):
        if not (folder := request.config.getoption("--data")):
            pytest.skip("needs --data")
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return read


@pytest.fixture(scope="session")
def corpus(request, records):
    """`count` texts, spread evenly over a test split."""

    def texts(name, count):
        if not request.config.getoption("--data"):
            return made_up_texts({"tweets": 16, "imdb": 230}[name], count)
        rows = records(f"{name}/test")
        return [row["text"] for row in rows[:: max(1, len(rows) // count)][:count]]

    return texts


@pytest.fixture
def race(benchmark):
    """Times `run`, which handles `count` texts. Systems whose names start with valent are ours."""

    def time(group, system, run, count, rounds=5, setup=None, warm=True):
        benchmark.group = group
        benchmark.pedantic(run, setup=setup, rounds=rounds, warmup_rounds=int(warm))
        _TIMES[group][system] = benchmark.stats["median"] / count

    return time


@pytest.fixture
def in_turns():
    """How many times as long `first` takes as `second`: a median that drift cannot move far."""

    def ratio(first, second, turns):
        seconds = [[timeit.timeit(run, number=1) for run in (first, second)] for _ in range(turns)]
        return statistics.median(a / b for a, b in seconds)

    return ratio


@pytest.fixture
def note():
    return _NOTES.append


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("median texts a second, and ours against the fastest peer")
    for group, times in _TIMES.items():
        peers = [seconds for system, seconds in times.items() if not system.startswith("valent")]
        terminalreporter.line(group)
        for system, seconds in times.items():
            ratio = f"{min(peers) / seconds:.2f}x" if peers and system.startswith("valent") else ""
            terminalreporter.line(f"  {system:44}{1 / seconds:14,.1f} {ratio:>9}")
    for line in _NOTES:
        terminalreporter.line(line)
