"""Each backend and each kernel against the NumPy reference."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import tiny
import valent
from tiny import assert_same
from valent.transformer import native
from valent.transformer.quantization import PANEL, quantize, rotate

# Every length up to the limit, so that each tile height and each odd tail runs.
TEXTS = ["good " * count + "bad" for count in range(tiny.LONGEST // 2)] + tiny.texts(
    40, most_words=14
)


def reference(model, folder):
    sequences, rows = model.encoder.windows(TEXTS)
    assert len(rows) == len(TEXTS)
    return tiny.reference_probs(folder, sequences)


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("int8", 0.02)])
def test_native_matches_the_reference(checkpoint, isa, precision, tolerance):
    model = valent.load(checkpoint, backend="native", precision=precision)
    expected = reference(model, checkpoint)
    assert expected.std(axis=0).max() > 0.02  # or the tolerance would prove nothing
    assert (model.backend, model.precision) == ("native", precision)
    np.testing.assert_allclose(model.score(TEXTS).probs, expected, atol=tolerance)
    assert np.abs(model.score(TEXTS).probs - expected).mean() < tolerance / 5


def test_onnx_runtime_matches_the_reference(checkpoint):
    model = valent.load(checkpoint, backend="onnxruntime", device="cpu")
    assert model.backend == "onnxruntime"
    np.testing.assert_allclose(model.score(TEXTS).probs, reference(model, checkpoint), atol=1e-5)


def test_int8_kernels_match_the_portable_ones(checkpoint, isa):
    model = valent.load(checkpoint, precision="int8")
    probs = model.score(TEXTS).probs
    with tiny.using_isa("portable"):
        assert np.abs(probs - model.score(TEXTS).probs).mean() < 0.003


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_bit_identical_whatever_the_neighbours_and_threads(checkpoint, isa, precision):
    texts = TEXTS[::3] + tiny.texts(3, most_words=200)
    expected = valent.load(checkpoint, backend="native", precision=precision, threads=1).score(
        texts
    )
    for threads in (1, 2, 5):
        model = valent.load(checkpoint, backend="native", precision=precision, threads=threads)
        assert_same(model.score(texts[::-1] * 2)[len(texts) :][::-1], expected)
        assert [model.score(text) for text in texts] == list(expected)


def test_int8_weights_cannot_saturate_avx2():
    weight = np.random.default_rng(0).standard_normal((50, 4 * PANEL), np.float32)
    weight[0], weight[1] = 0, rotate(np.ones(4 * PANEL, np.float32))
    rounded, scales = quantize(weight)
    assert np.abs(rounded.astype(int).reshape(-1, 2).sum(axis=1)).max() <= 128
    np.testing.assert_allclose(rotate(rounded * scales[:, None])[2:], weight[2:], atol=0.06)


def test_a_layer_that_int8_harms_stays_in_float(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "_INT8_TOLERANCE", 0.06)  # random weights give small logits
    folder = tiny.write_checkpoint(tmp_path, "bert")
    assert valent.load(folder, backend="native").precision == "int8"
    # One huge dimension, which the next product ignores, drowns the others when they are rounded.
    tensors = load_file(folder / "model.safetensors")
    tensors["bert.encoder.layer.1.intermediate.dense.bias"][0] = 3000
    tensors["bert.encoder.layer.1.output.dense.weight"][:, 0] = 0
    save_file(tensors, folder / "model.safetensors")

    model = valent.load(folder, backend="native")
    assert model.precision == "int8+fp32"
    expected = reference(model, folder)
    assert np.abs(model.score(TEXTS).probs - expected).max() < 0.02
    assert np.abs(valent.load(folder, precision="int8").score(TEXTS).probs - expected).max() > 0.1


def test_a_model_that_int8_harms_stays_in_float(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "_INT8_TOLERANCE", 0)
    assert (
        valent.load(tiny.write_checkpoint(tmp_path, "bert"), backend="native").precision == "fp32"
    )


def test_other_shapes_and_processors_run_on_onnx_runtime(tmp_path, bert):
    odd = tiny.write_checkpoint(tmp_path, "bert", hidden_size=48)
    assert valent.load(odd).backend == "onnxruntime"
    with pytest.raises(valent.ModelError, match="needs the native encoder"):
        valent.load(odd, precision="int8")
    with tiny.using_isa("portable"):
        assert valent.load(bert).backend == "onnxruntime"
