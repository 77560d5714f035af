"""The batcher and the server, on DistilBERT. All load goes to servers started here, on loopback."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import uvloop

import valent

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SERVERS = {
    "FastAPI and pipeline": [Path(__file__).with_name("pipeline_server.py"), DISTILBERT],
    "valent": ["-m", "valent", "serve", "--port", "0", "--model", DISTILBERT],
}


@pytest.fixture(scope="module")
def model():
    return valent.load(DISTILBERT)


@pytest.mark.parametrize("system", ["64 threads", "64 tasks"])
def test_batcher(in_turns, note, corpus, model, system):
    texts = corpus("tweets", 1920)
    shares = [texts[caller::64] for caller in range(64)]

    async def call(share):
        return [await batcher.ascore(text) for text in share]

    async def tasks():
        await asyncio.gather(*map(call, shares))

    with valent.Batcher(model) as batcher, ThreadPoolExecutor(64) as pool:
        run = {
            "64 threads": lambda: list(
                pool.map(lambda share: [*map(batcher.score, share)], shares)
            ),
            "64 tasks": lambda: asyncio.run(tasks()),
        }[system]
        share = in_turns(lambda: model.score(texts), run, 7)
    note(f"Batcher, one tweet per request, {system}: {share:.0%} of one bulk call")
    assert share > 0.1


def test_batcher_latency(note, corpus, model):
    with valent.Batcher(model) as batcher:
        calls = {
            "direct": model.score,
            "score": batcher.score,
            "submit": lambda text: batcher.submit(text).result(),
        }
        times = {name: [] for name in calls}
        for block in np.array_split(np.array(corpus("tweets", 1000), object), 50):
            for name, call in calls.items():
                for text in block:
                    started = time.perf_counter()
                    assert call(text).label
                    times[name].append(time.perf_counter() - started)
    added = {
        name: np.median(np.subtract(times[name], times["direct"])) / np.median(times["direct"])
        for name in ("score", "submit")
    }
    note(
        "Batcher, one caller, added latency: "
        + ", ".join(f"{name} {share:.1%}" for name, share in added.items())
    )


@contextmanager
def serving(system):
    with subprocess.Popen(
        [sys.executable, *SERVERS[system]], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield (
                next(
                    int(found[1])
                    for line in process.stderr
                    if (found := re.search(r"127\.0\.0\.1:(\d+)", line))
                ),
                process,
            )
        finally:
            process.kill()


def requests_for(texts):
    head = b"POST /v1/score HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    head += b"content-length: %d\r\n\r\n"
    return [
        head % len(body) + body
        for body in (json.dumps({"texts": [text]}).encode() for text in texts)
    ]


async def exchange(connection, request):
    """A bare client, since the load shares its cores with the server. Returns the status."""
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
    return int(head[9:12])


async def closed_loop(port, requests):
    async def caller(share):
        connection = await asyncio.open_connection("127.0.0.1", port)
        assert {await exchange(connection, request) for request in share} == {200}
        connection[1].close()

    await asyncio.gather(*(caller(requests[start::64]) for start in range(64)))


@pytest.mark.parametrize("system", SERVERS)
def test_server(race, corpus, system):
    requests = requests_for(corpus("tweets", 2560 if system == "valent" else 320))
    with serving(system) as (port, _):
        race(
            "server, one tweet per request, 64 connections",
            system,
            lambda: uvloop.run(closed_loop(port, requests)),
            len(requests),
            rounds=3,
        )


def test_a_minute_at_five_times_the_capacity(note, corpus):
    requests, statuses, megabytes, idle = requests_for(corpus("tweets", 2560)), Counter(), [], []

    async def one(port, request):
        while idle and idle[-1][0].at_eof():  # the server closes a connection that idles
            idle.pop()[1].close()
        connection = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
        status = await exchange(connection, request)
        statuses[status] += 1
        idle.append(connection)

    async def flood(port, process, rate):
        started, sent = time.perf_counter(), 0
        async with asyncio.TaskGroup() as group:
            while (elapsed := time.perf_counter() - started) < 60:
                # At most 4,000 are open at once, which is four times the server's queue.
                while sent < min(rate * elapsed, statuses.total() + 4000):
                    group.create_task(one(port, requests[sent % len(requests)]))
                    sent += 1
                if elapsed >= 10 * (len(megabytes) + 1) - 1:
                    megabytes.append(
                        int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) // 256
                    )
                await asyncio.sleep(0.005)
        return sent

    with serving("valent") as (port, process):
        uvloop.run(closed_loop(port, requests[:128]))
        started = time.perf_counter()
        uvloop.run(closed_loop(port, requests))
        capacity = len(requests) / (time.perf_counter() - started)
        sent = uvloop.run(flood(port, process, 5 * capacity))
    note(
        f"overload: {sent / 60 / capacity:.1f}x the capacity of {capacity:.0f} a second; "
        f"statuses {dict(statuses)}; MB every 10 s {megabytes}"
    )
    assert statuses[200] + statuses[429] == sent
