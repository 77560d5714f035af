import json
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

import tiny
import valent
from tiny import assert_same
from valent.labels import Labels
from valent.transformer import cache, weights
from valent.transformer.batches import batches_by_length

TEXTS = tiny.texts(20)


def test_a_long_text_is_the_weighted_mean_of_its_windows(bert):
    model = valent.load(bert, precision="fp32")
    text = "good " * 100 + "bad " * 101
    sequences, rows = model.encoder.windows([text])
    lengths = np.diff(sequences.offsets)
    assert (lengths.tolist(), rows.tolist()) == ([69, 69, 69], [0, 0, 0])
    whole = model.encoder.tokenizer.encode(text).ids
    np.testing.assert_array_equal(sequences.ids.reshape(3, -1)[:, 1:-1].ravel(), whole[1:-1])
    expected = np.average(tiny.reference_probs(bert, sequences), axis=0, weights=lengths)
    np.testing.assert_allclose(model.score([text]).probs[0], expected, atol=1e-5)


def test_batches_keep_the_budget_and_cover_every_row(bert):
    sequences, _ = valent.load(bert).encoder.windows(tiny.texts(300))
    batches = list(batches_by_length(sequences, 256))
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(
        range(len(sequences.offsets) - 1)
    )
    assert all(b.shape.sequences * b.shape.longest <= min(256, 2 * b.shape.tokens) for b in batches)


def test_labels_and_the_kind_of_score(tmp_path):
    folder = tiny.write_checkpoint(tmp_path, "bert", id2label={"0": "LABEL_0", "1": "LABEL_1"})
    unnamed = valent.load(folder).score("good")
    assert unnamed.score == unnamed.probs[unnamed.label] == max(unnamed.probs.values())
    model = valent.load(folder, labels=["positive", "negative"])
    assert model.score("good").score == pytest.approx(
        unnamed.probs["label_0"] - unnamed.probs["label_1"], abs=1e-6
    )
    blank = model.score(" \n")
    assert (blank.label, blank.score, blank.probs) == (None, 0, {"positive": 0.5, "negative": 0.5})
    with pytest.raises(valent.ModelError, match="2 distinct labels"):
        valent.load(folder, labels=["a"])
    assert Labels(["1 star", "2 stars", "3 stars", "4 stars", "5 stars"]).class_scores() == [
        -1,
        -0.5,
        0,
        0.5,
        1,
    ]


def test_multi_label_probabilities_are_independent(tmp_path, bert):
    folder = tiny.write_checkpoint(tmp_path, "bert", problem_type="multi_label_classification")
    probs = valent.load(folder, precision="fp32").score(TEXTS).probs
    expected = valent.load(bert, precision="fp32").score(TEXTS).probs
    np.testing.assert_allclose(softmax(np.log(probs / (1 - probs)), axis=1), expected, atol=1e-5)


def test_sharded_bfloat16_weights_with_old_names(tmp_path, bert):
    folder = tiny.write_checkpoint(tmp_path, "bert")
    tensors = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    items = [
        (
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"),
            t.astype(ml_dtypes.bfloat16),
        )
        for name, t in tensors.items()
    ]
    for shard in (0, 1):
        save_file(dict(items[shard::2]), folder / f"model-0000{shard + 1}-of-00002.safetensors")
    np.testing.assert_allclose(
        valent.load(folder).score(TEXTS).probs, valent.load(bert).score(TEXTS).probs, atol=0.03
    )


def write_bag_of_words_graph(folder):
    """An architecture that we do not know: the sum of the tokens' rows."""
    table = np.random.default_rng(0).standard_normal((400, 3)).astype(np.float32)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
        helper.make_node("Einsum", ["rows", "mask"], ["logits"], equation="bsc,bs->bc"),
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["b", "s"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["b", 3])
    graph = helper.make_graph(
        nodes, "bag", inputs, [output], [numpy_helper.from_array(table, "table")]
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8),
        folder / "model.onnx",
    )
    return table


def test_another_architecture_needs_and_runs_its_onnx_file(tmp_path):
    folder = tiny.write_checkpoint(tmp_path / "other", "bert", hidden_act="silu")
    with pytest.raises(valent.ModelError, match="valent export"):
        valent.load(folder)
    table = write_bag_of_words_graph(folder)
    model = valent.load(folder, device="cpu")
    texts = tiny.texts(30, most_words=12)
    expected = [
        softmax(table[model.encoder.tokenizer.encode(text).ids].sum(axis=0)) for text in texts
    ]
    np.testing.assert_allclose(model.score(texts).probs, expected, atol=1e-5)
    model.save(tmp_path / "saved")
    assert_same(valent.load(tmp_path / "saved", device="cpu").score(texts), model.score(texts))


def test_a_model_without_a_classifier_is_refused(tmp_path):
    with pytest.raises(valent.ModelError, match="BertForMaskedLM, not a text classifier"):
        valent.load(tiny.write_checkpoint(tmp_path, "bert", architectures=["BertForMaskedLM"]))


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VALENT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_the_conversion_is_cached_and_a_damaged_one_is_redone(
    bert, cache_folder, monkeypatch, backend
):
    reads, read = [], weights.read_checkpoint
    monkeypatch.setattr(
        weights, "read_checkpoint", lambda folder: reads.append(folder) or read(folder)
    )
    expected = valent.load(bert, backend=backend, device="cpu").score(TEXTS)
    assert_same(valent.load(bert, backend=backend, device="cpu").score(TEXTS), expected)
    assert len(reads) == 1
    (entry,) = (path for path in cache_folder.iterdir() if path.suffix != ".lock")
    entry.write_bytes(entry.read_bytes()[:5000])
    assert_same(valent.load(bert, backend=backend, device="cpu").score(TEXTS), expected)
    monkeypatch.setattr(cache, "CONVERTER_VERSION", -1)
    valent.load(bert, backend=backend, device="cpu")
    assert len(reads) == 3
    assert not entry.exists()


def test_an_unwritable_cache_keeps_the_model_in_memory(bert, cache_folder):
    cache_folder.write_text("a file, where a folder should be")
    assert valent.load(bert).score("good").label


def test_racing_and_killed_conversions_leave_one_whole_entry(bert, cache_folder):
    load = f"import valent; print(valent.load({str(bert)!r}, device='cpu').score('good').score)"
    killed = subprocess.run(
        [sys.executable, "-c", f"import os; os.fsync = lambda _: os.kill(os.getpid(), 9); {load}"]
    )
    assert killed.returncode == -9
    racers = [
        subprocess.Popen([sys.executable, "-c", load], stdout=subprocess.PIPE) for _ in range(3)
    ]
    assert {float(racer.communicate()[0]) for racer in racers} == {
        valent.load(bert, device="cpu").score("good").score
    }
    assert len([name for name in os.listdir(cache_folder) if not name.endswith(".lock")]) == 1


def test_export_converts_another_architecture(tmp_path, bert, cli):
    pytest.importorskip("optimum.exporters.onnx")
    import torch
    import transformers

    sizes = {
        "hidden_size": 32,
        "embedding_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    theirs = transformers.ElectraForSequenceClassification(
        transformers.ElectraConfig(vocab_size=400, initializer_range=0.3, **sizes)
    ).eval()
    theirs.save_pretrained(tmp_path / "electra")
    tokenizer = transformers.ElectraTokenizerFast(str(bert / "vocab.txt"))
    tokenizer.save_pretrained(tmp_path / "electra")
    cli("export", "electra", "-o", "exported")
    with torch.no_grad():
        expected = theirs(**tokenizer(TEXTS, padding=True, return_tensors="pt")).logits.softmax(-1)
    np.testing.assert_allclose(
        valent.load(tmp_path / "exported").score(TEXTS).probs, expected, atol=1e-4
    )


def test_export_without_its_extra_gives_the_install_command(monkeypatch, tmp_path):
    from valent.transformer.export import export_model

    monkeypatch.setitem(sys.modules, "optimum.exporters.onnx", None)
    with pytest.raises(valent.MissingExtraError, match=r'pip install "\.\[export\]"'):
        export_model("a/b", tmp_path)


@pytest.mark.hub
@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_distilbert_gives_what_transformers_gives(backend):
    expected = json.loads((tiny.HERE / "distilbert_sst2.json").read_text("utf-8"))
    try:
        model = valent.load(expected["model"], precision="fp32", backend=backend, device="cpu")
    except valent.ModelError as error:
        if "did not provide" not in str(error):
            raise
        pytest.skip(str(error))
    assert model.labels == ("negative", "positive")
    np.testing.assert_allclose(
        model.score(list(expected["positive"])).probs[:, 1],
        list(expected["positive"].values()),
        atol=1e-4,
    )
