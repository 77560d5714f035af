"""The CUDA path. All but the tests marked `gpu` run its code on the CPU provider."""

import multiprocessing
import threading
import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

import tiny
import valent
from valent.hardware import cuda_cards
from valent.tokenizer import Encoded
from valent.transformer import choice, cuda
from valent.transformer.batches import Batch
from valent.transformer.buckets import fill_buckets, make_buckets
from valent.transformer.graph import build_graph
from valent.transformer.lanes import ReplayLane, device_errors
from valent.transformer.onnx_runtime import cached_graph, cpu_session
from valent.transformer.pipeline import Pipeline

TEXTS = [*tiny.texts(150), None, "", *tiny.texts(3, most_words=300)]
BUCKETS = make_buckets(tiny.LONGEST, (64, 256, 1024))
HAS_GPU = bool(cuda_cards()) and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no usable GPU")


@given(st.sampled_from([3, 16, 17, 80, 512, 514]), st.data())
def test_buckets_hold_every_sequence_once_with_valid_dummies(longest, data):
    lengths = data.draw(st.lists(st.integers(1, longest), min_size=1, max_size=30)) * data.draw(
        st.sampled_from([1, 40])
    )
    offsets = np.cumsum([0, *lengths])
    sequences, buckets, seen = (
        Encoded(np.arange(offsets[-1], dtype=np.int32), offsets),
        make_buckets(longest),
        [],
    )
    for batch in fill_buckets(sequences, buckets):
        assert batch.shape in buckets
        feed, (tokens, count, limit) = batch.packed(sequences), batch.shape
        sizes = np.diff(feed["starts"])
        assert (len(feed["ids"]), len(sizes), sizes.sum()) == (tokens, count, tokens)
        assert 1 <= sizes.min() <= sizes.max() <= limit
        is_token = (np.arange(limit) < sizes[:, None]).ravel()
        np.testing.assert_array_equal(
            feed["token_offsets"].ravel(), np.argsort(~is_token, kind="stable")
        )
        np.testing.assert_array_equal(feed["positions"], np.flatnonzero(is_token) % limit)
        np.testing.assert_array_equal(
            feed["ids"][feed["starts"][: len(batch.rows)]], offsets[batch.rows]
        )
        seen += batch.rows.tolist()
    assert sorted(seen) == list(range(len(lengths)))


def test_buckets_are_few_and_a_large_job_fills_them():
    lengths = np.random.default_rng(0).integers(8, 50, 50_000)
    offsets, buckets = np.cumsum([0, *lengths]), make_buckets(512)
    batches = list(fill_buckets(Encoded(np.zeros(offsets[-1], np.int32), offsets), buckets))
    assert len(buckets) < 32
    assert lengths.sum() / sum(batch.shape.tokens for batch in batches) > 0.93


class PackedMultiHeadAttention(OpRun):
    op_domain = "com.microsoft"

    def _run(self, query, key, value, bias, token_offsets, starts, num_heads):
        assert token_offsets.shape[0] + 1 == len(starts)
        parts = [
            x.astype(float) + b for x, b in zip((query, key, value), np.split(bias, 3), strict=True)
        ]
        rows = [
            tiny.attention(*(x[first:end] for x in parts), num_heads)
            for first, end in pairwise(starts)
        ]
        return (np.concatenate(rows).astype(query.dtype),)


class SkipLayerNormalization(OpRun):
    op_domain = "com.microsoft"

    def _run(self, rows, skip, gamma, beta, bias=0, epsilon=None):
        return (
            tiny.layer_norm(rows.astype(float) + skip + bias, gamma, beta, epsilon).astype(
                rows.dtype
            ),
        )


class BiasGelu(OpRun):
    op_domain = "com.microsoft"

    def _run(self, rows, bias):
        return (tiny.gelu(rows.astype(float) + bias).astype(rows.dtype),)


def cuda_graph(model, half):
    weights = model.encoder.weights
    return build_graph(weights.read_tensors(), weights.architecture, cuda=True, half=half)


@pytest.mark.parametrize(("half", "tolerance"), [(False, 1e-5), (True, 0.01)])
def test_the_cuda_graph_is_wired_like_the_cpu_graph(checkpoint, half, tolerance):
    model = valent.load(checkpoint, device="cpu", backend="onnxruntime")
    evaluator = ReferenceEvaluator(
        cuda_graph(model, half),
        new_ops=[PackedMultiHeadAttention, SkipLayerNormalization, BiasGelu],
    )
    sequences, _ = model.encoder.windows(tiny.texts(5, most_words=12))
    expected = model.encoder.backend.start(sequences)()
    for batch in fill_buckets(sequences, BUCKETS):
        (logits,) = evaluator.run(None, batch.packed(sequences))
        np.testing.assert_allclose(logits[: len(batch.rows)], expected[batch.rows], atol=tolerance)


def test_the_cuda_graph_follows_onnx_runtimes_schemas(bert):
    graph = cuda_graph(valent.load(bert), half=True)
    onnx.checker.check_model(graph)
    schemas = {
        schema.name: schema
        for schema in get_all_operator_schema()
        if schema.domain == "com.microsoft"
    }
    whole_numbers = {each.name for each in graph.graph.input}
    assert {each.data_type for each in graph.graph.initializer} == {
        onnx.TensorProto.FLOAT16,
        onnx.TensorProto.INT64,
    }
    # A node whose result lives on the host could not be captured.
    assert not {"Shape", "Range", "Reshape"} & {node.op_type for node in graph.graph.node}
    for node in (node for node in graph.graph.node if node.domain):
        schema = schemas[node.op_type]
        assert schema.min_input <= len(node.input) <= schema.max_input
        given = {attribute.name for attribute in node.attribute}
        assert (
            {name for name, each in schema.attributes.items() if each.required}
            <= given
            <= set(schema.attributes)
        )
        for name, formal in zip(node.input, schema.inputs, strict=False):
            assert ("tensor(int32)" if name in whole_numbers else "tensor(float16)") in formal.types
    names = [formal.name for formal in schemas["PackedMultiHeadAttention"].inputs]
    assert names[:6] == [
        "query",
        "key",
        "value",
        "bias",
        "token_offset",
        "cumulative_sequence_length",
    ]


class Watched:
    """A real lane on the CPU provider, with a limit on its memory or frozen lengths."""

    def __init__(self, model, most_tokens=10**6, frozen=False):
        session = cached_graph(model.encoder.weights, partial(cpu_session, threads=1))
        self.lane = ReplayLane(session, BUCKETS, 3, "cpu", 0)
        self.most_tokens, self.frozen, self.first_feeds = most_tokens, frozen, {}
        self.owner = threading.get_ident()

    def run(self, shape, feed):
        assert threading.get_ident() == self.owner
        with device_errors():
            if shape.tokens > self.most_tokens:
                raise RuntimeError("Failed to allocate memory for requested buffer of size 1")
        if self.frozen:
            feed = feed | {"starts": self.first_feeds.setdefault(shape, feed)["starts"]}
        return self.lane.run(shape, feed)


def on_pipeline(folder, **lane):
    model = valent.load(folder, device="cpu", precision="fp32")
    model.encoder.backend = Pipeline(
        [partial(Watched, valent.load(folder), **lane)] * 2, BUCKETS, Batch.packed, "cpu", "fp32"
    )
    return model


@pytest.mark.parametrize("most_tokens", [10**6, 256, 160], ids=["ample", "short", "tight"])
def test_the_pipeline_loses_nothing_whatever_the_memory(bert, most_tokens):
    model = on_pipeline(bert, most_tokens=most_tokens)
    model.encoder.backend.step_tokens = 1500  # several pieces in flight
    expected = valent.load(bert, device="cpu", precision="fp32").score(TEXTS)
    np.testing.assert_allclose(model.score(TEXTS).probs, expected.probs, atol=1e-5)


def test_no_memory_at_all_is_an_error(bert):
    with pytest.raises(valent.DeviceError, match="no memory"):
        on_pipeline(bert, most_tokens=1).score(TEXTS)


def test_the_check_at_load_passes_a_sound_device_and_catches_frozen_lengths(bert):
    exact = valent.load(bert, device="cpu", precision="fp32")
    probes, _ = exact.encoder.windows(tiny.texts(30, most_words=8))
    cuda.check_against(exact.encoder.backend, on_pipeline(bert).encoder.backend, probes, BUCKETS)
    with pytest.raises(valent.DeviceError):
        cuda.check_against(
            exact.encoder.backend, on_pipeline(bert, frozen=True).encoder.backend, probes, BUCKETS
        )


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_inherited_device_raises_in_a_forked_child(bert):
    model = on_pipeline(bert)

    def expect_refusal():
        with pytest.raises(valent.DeviceError, match="fork"):
            model.score("good")

    child = multiprocessing.get_context("fork").Process(target=expect_refusal, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("cards", "providers", "device", "cause"),
    [
        (None, [], "cuda", "driver"),
        ([], [], "cuda", "no CUDA card"),
        (["A"], [], "cuda:0,1", "no cuda:1"),
        (["A"], ["CPUExecutionProvider"], "cuda", "CPU build"),
    ],
)
def test_cuda_raises_with_the_cause(bert, monkeypatch, cards, providers, device, cause):
    monkeypatch.setattr(cuda, "cuda_cards", lambda: cards)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    with pytest.raises(valent.DeviceError, match=cause):
        valent.load(bert, device=device)


@pytest.mark.skipif(HAS_GPU, reason="the GPU works")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_silent_fall_back_to_the_cpu_is_an_error(bert, monkeypatch):
    monkeypatch.setattr(cuda, "usable_cards", lambda device: [0])
    with pytest.raises(valent.DeviceError, match="could not start on cuda:0"):
        valent.load(bert, device="cuda")


@pytest.mark.skipif(HAS_GPU, reason="the GPU works")
def test_auto_says_when_it_finds_a_gpu_that_it_cannot_use(bert, monkeypatch):
    for module in (cuda, choice):
        monkeypatch.setattr(module, "cuda_cards", lambda: ["A"])
    with pytest.warns(UserWarning, match="though there is a GPU"):
        assert valent.load(bert).device == "cpu"
    with warnings.catch_warnings(action="error"):
        valent.load(bert, device="cpu")


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fp16", 0.01)])
@pytest.mark.parametrize("device", ["cuda", "cuda:all"])
def test_cuda_matches_the_cpu(checkpoint, device, precision, tolerance):
    model = valent.load(checkpoint, device=device, precision=precision)
    assert model.device.startswith("cuda:0")
    exact = valent.load(checkpoint, device="cpu", precision="fp32")
    for texts in (TEXTS, TEXTS[:1], TEXTS[5:9], TEXTS * 40):
        np.testing.assert_allclose(
            model.score(texts).probs, exact.score(texts).probs, atol=tolerance
        )


@pytest.mark.gpu
@needs_gpu
def test_auto_takes_the_gpu():
    assert valent.load("transformer").device == "cuda:0"
