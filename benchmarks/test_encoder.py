"""Transformers on the CPU, from strings to scores.

For the AVX2 figures: VALENT_ISA=avx2 ONEDNN_MAX_CPU_ISA=AVX2 pytest ... -k "openvino or valent"
"""

import time
from functools import cache
from itertools import cycle, pairwise

import numpy as np
import pytest

import int8_peers
import valent
from valent.bench import peers
from valent.bench.machine import peak_of

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MULTILINGUAL = "nlptown/bert-base-multilingual-uncased-sentiment"
PEERS = ["openvino_latency", "openvino_throughput", "onnx_runtime", "ctranslate2"]
BATCH_TOKENS = (256, 512, 1024)
load = cache(lambda name, **options: valent.load(name, device="cpu", **options))


@pytest.fixture(scope="module")
def texts_of(corpus):
    def texts(model, name):
        if name == "tweets":
            return corpus(name, 1000 if model == DISTILBERT else 400)
        # The peers cut at 512 tokens and we do not, so only reviews that fit give equal work.
        reviews = corpus(name, 100)
        lengths = np.diff(load(model).encoder.tokenizer.encode(reviews).offsets)
        return [text for text, length in zip(reviews, lengths, strict=True) if length <= 512]

    return texts


def at_its_best(peer, model, texts):
    """The peer at the batch size that suits it best on these texts."""
    pytest.importorskip({"onnx_runtime": "onnxruntime"}.get(peer, peer.partition("_")[0]))
    timed = []
    for tokens in BATCH_TOKENS:
        score = getattr(int8_peers, peer)(model, tokens)
        score(texts[::8])
        started = time.perf_counter()
        score(texts[::2])
        timed.append((time.perf_counter() - started, tokens, score))
    return min(timed)[2]


@pytest.mark.parametrize("system", [*PEERS, "valent"])
@pytest.mark.parametrize("name", ["tweets", "imdb"])
def test_int8(race, note, benchmark, texts_of, name, system):
    texts, model = texts_of(DISTILBERT, name), load(DISTILBERT)
    score = model.score if system == "valent" else at_its_best(system, DISTILBERT, texts)
    race(f"DistilBERT int8, {name}", system, lambda: score(texts), len(texts), rounds=3)
    if system == "valent" and (peak := peak_of(model)):
        work = model.encoder.weights.architecture.multiply_adds(
            np.diff(model.encoder.windows(texts)[0].offsets)
        )
        note(
            f"{name}: {work / benchmark.stats['median'] / peak:.0%} of the int8 peak "
            f"of {peak / 1e9:,.0f} G multiply-adds a second"
        )


@pytest.mark.parametrize("system", [*PEERS, "valent"])
def test_latency(race, texts_of, system):
    texts = cycle(texts_of(DISTILBERT, "tweets"))
    score = (
        load(DISTILBERT).score
        if system == "valent"
        else getattr(int8_peers, system)(DISTILBERT, 512)
    )
    for _ in range(200):  # OpenVINO compiles a kernel for each new length
        score([next(texts)])
    race("DistilBERT int8, one tweet per call", system, lambda: score([next(texts)]), 1, rounds=500)


@pytest.mark.parametrize("system", ["openvino_throughput", "valent"])
def test_multilingual(race, texts_of, system):
    texts = texts_of(MULTILINGUAL, "tweets")
    score = (
        load(MULTILINGUAL).score if system == "valent" else at_its_best(system, MULTILINGUAL, texts)
    )
    race("multilingual BERT int8, tweets", system, lambda: score(texts), len(texts), rounds=3)


@pytest.mark.parametrize("system", ["pipeline", "valent, native", "valent, onnxruntime"])
def test_fp32(race, texts_of, system):
    texts = texts_of(DISTILBERT, "tweets")[:320]
    score = (
        peers.pipeline(DISTILBERT)
        if system == "pipeline"
        else load(DISTILBERT, precision="fp32", backend=system.split()[1]).score
    )
    race("DistilBERT fp32, tweets", system, lambda: score(texts), len(texts), rounds=2)


@pytest.mark.parametrize("model", [DISTILBERT, MULTILINGUAL])
def test_fp32_agrees_with_transformers(note, texts_of, model):
    texts = texts_of(model, "tweets")[:200] + texts_of(model, "imdb")[:8]
    expected = peers.sorted_torch(model)(texts)
    for backend in ("native", "onnxruntime"):
        gap = np.abs(
            load(model, precision="fp32", backend=backend).score(texts).probs - expected
        ).max()
        note(f"{model}, fp32 on {backend}: probabilities within {gap:.1e} of transformers'")
        assert gap < 1e-4


@pytest.mark.parametrize(("model", "count"), [(DISTILBERT, 5000), (MULTILINGUAL, 2000)])
def test_int8_agrees_with_fp32(note, corpus, model, count):
    texts = corpus("tweets", count)
    default, exact = load(model).score(texts), load(model, precision="fp32").score(texts)
    share, change = (
        (default.codes == exact.codes).mean(),
        np.abs(default.probs - exact.probs).mean(),
    )
    note(
        f"{model}, {load(model).precision}: {share:.2%} of {count} labels equal fp32's; "
        f"mean change in probability {change:.4f}"
    )
    assert share > 0.98


@pytest.mark.parametrize("model", [DISTILBERT, MULTILINGUAL])
def test_ids_equal_transformers_on_all_of_xlmt(records, model):
    texts = [row["text"] for split in ("train", "dev", "test") for row in records(f"xlmt/{split}")]
    ids, offsets = valent.Tokenizer.load(model).encode(texts)
    assert [ids[first:end].tolist() for first, end in pairwise(offsets)] == peers.hub_tokenizer(
        model
    )(texts).input_ids
