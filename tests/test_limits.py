"""Limits, interrupts, and the ways that servers and containers run us."""

import os
import signal
import subprocess
import sys
import time

import pytest

import valent
from valent.lexicon import terms

CAPPED = """
import resource, sys, valent, numpy, scipy.sparse
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (700 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    {}
except valent.ValentError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("valent.load('lexicon').score('a' * (2**28 + 1))", "limit of 268435456 characters"),
        ("valent.load('vader').score(['a', 'a' * (2**28 + 1)])", "row 1"),
        ("open('big', 'wb').truncate(1 << 34); valent.Lexicon.read('big')", "limit of 512 MB"),
        ("valent.features.hash_texts(['a'], n_features=2**31)", "2**24"),
        ("valent.train(['a'] * 10**5, range(10**5))", "more than 1000 classes"),
    ],
)
def test_past_a_limit_the_refusal_needs_little_memory(tmp_path, call, cause):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED.format(call)],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert cause in done.stdout, done.stderr


def test_the_limit_on_terms(monkeypatch, lexicon):
    monkeypatch.setattr(terms, "MOST_TERMS", len(lexicon.terms))
    with pytest.raises(valent.InputError, match="holds at most"):
        lexicon.edit({"zorpy": 1})


@pytest.mark.parametrize(
    "call",
    [
        *(
            f"load({name!r}, device='cpu').score"
            for name in ("lexicon", "linear", "transformer", "cascade", "aspect")
        ),
        "partial(load('lexicon').score, level='sentence')",
        "features.hash_texts",
    ],
)
def test_ctrl_c_stops_a_call_that_would_take_hours(call):
    code = f"""if True:
        from functools import partial
        from valent import features, load
        call = {call}; call(["a"])
        print(flush=True)
        call(["It was a film and it was on " * 10_000] * 1_000_000)"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            time.sleep(0.7)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_preforked_workers_on_one_cpu():
    """As under gunicorn --preload: the parent loads, scores and batches, and each child goes on."""
    code = """if True:
        import os, valent
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        names, texts = ("lexicon", "linear", "cascade", "emotion"), ["Not a good day."] * 3000
        batchers = [valent.Batcher(valent.load(name, device="cpu", threads=2)) for name in names]
        expected = [batcher.submit(texts).result()[0] for batcher in batchers]
        for _ in range(3):
            if not os.fork():
                os._exit([each.submit(texts[:300]).result()[0] for each in batchers] != expected)
        print([os.wait()[1] for _ in range(3)])"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120).stdout
        == b"[0, 0, 0]\n"
    )
