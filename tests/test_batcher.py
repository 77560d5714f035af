import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import tiny
import valent
from tiny import assert_same
from valent.model import Model
from valent.results import Results


class Gated(Model):
    """The lexicon, held at a gate so that a test decides what arrives meanwhile."""

    batch_tokens = 30  # ten texts of one word

    def __init__(self, inner):
        self.inner, self.labels, self.batches = inner, inner.labels, []
        self.entered, self.gate = threading.Event(), threading.Event()

    def score_in_steps(self, texts, budget):
        parts = []
        for piece in self.split(texts, budget) if budget else [texts]:
            if parts:
                yield
            self.batches.append(piece.to_list())
            self.entered.set()
            assert self.gate.wait(30)
            if "boom" in piece.to_list():
                raise RuntimeError("boom")
            parts.append(self.inner.score(piece))
        return Results.join(parts)

    def _write(self, folder):
        raise NotImplementedError


@pytest.fixture
def busy(lexicon):
    """A batcher whose model is busy with a first request."""
    model = Gated(lexicon)
    with valent.Batcher(model, max_queue=25) as batcher:
        batcher.submit("first")
        assert model.entered.wait(30)
        yield batcher, model
        model.gate.set()


def test_what_arrives_meanwhile_is_batched_in_order_up_to_the_budget(busy):
    batcher, model = busy
    texts = [f"w{number:03}" for number in range(25)]
    futures = [batcher.submit(text) for text in texts]
    with pytest.raises(valent.QueueFullError):
        batcher.submit("one too many")
    model.gate.set()
    wait(futures)
    assert model.batches == [["first"], texts[:10], texts[10:20], texts[20:]]


def test_bad_and_cancelled_requests_spare_the_others(busy):
    batcher, model = busy
    with pytest.raises(valent.InputError):
        batcher.submit(5)
    good, boom, gone, missing, column = map(
        batcher.submit, ["good", "boom", "gone", None, ["bad", "good"]]
    )
    assert gone.cancel()
    model.gate.set()
    assert (good.result().label, missing.result().label) == ("positive", None)
    assert column.result().label.tolist() == ["negative", "positive"]
    assert str(boom.exception()) == "boom"
    assert not any("gone" in batch for batch in model.batches)


def test_large_requests_take_turns_and_can_be_cancelled(busy):
    batcher, model = busy
    first, second, gone = (batcher.submit([word] * 40) for word in ("good", "poor", "gone"))
    batcher.submit("tiny")
    gone.cancel()
    model.gate.set()
    assert (set(first.result().label), len(second.result())) == ({"positive"}, 40)
    order = [batch[0] for batch in model.batches]
    assert order.index("tiny") <= 2
    assert order[order.index("poor") + 1] == "good"
    assert "gone" not in order


def test_a_huge_text_does_not_stall_a_small_one(bert):
    model, text = valent.load(bert), "good film " * 100_000
    with valent.Batcher(model, max_batch_tokens=200) as batcher:
        huge = batcher.submit(text)
        assert batcher.score("bad") == model.score("bad")
        assert not huge.done()
        assert huge.result() == model.score(text)


def test_closing_drains_the_queue(busy):
    batcher, model = busy
    futures = [batcher.submit("good") for _ in range(20)]
    threading.Timer(0.05, model.gate.set).start()
    batcher.close()
    assert [future.result(0).label for future in futures] == ["positive"] * 20
    with pytest.raises(valent.ValentError, match="closed"):
        batcher.score("late")


def test_waiting_tokens_are_bounded(lexicon):
    model = Gated(lexicon)
    with valent.Batcher(model, max_queue_tokens=100) as batcher:
        batcher.submit("long " * 200)  # alone, it is taken whatever its size
        with pytest.raises(valent.QueueFullError):
            batcher.submit("long " * 200)
        small = batcher.submit("good")
        model.gate.set()
    assert small.result().label == "positive"


def test_threads_and_asyncio_get_their_own_results(bert):
    model, texts = valent.load(bert, device="cpu"), tiny.texts(400)

    async def gather():
        async with valent.Batcher(model) as batcher:
            return await asyncio.gather(*map(batcher.ascore, texts))

    with valent.Batcher(model) as batcher, ThreadPoolExecutor(16) as pool:
        assert (
            list(pool.map(batcher.score, texts))
            == asyncio.run(gather())
            == list(model.score(texts))
        )
        assert_same(batcher.score(texts), model.score(texts))
