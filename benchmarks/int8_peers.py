"""The int8 runtimes, each from strings to probabilities on length-sorted batches."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from valent import _core
from valent.bench import peers
from valent.bench.sweep import made_up_texts
from valent.transformer.cache import cache_folder

THREADS = _core.available_cpus()


def _folder(model):
    folder = cache_folder() / "benchmark-peers" / Path(model).name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _onnx(model):
    path = _folder(model) / "fp32.onnx"
    return path if path.exists() else peers.export_onnx(model, path)


def onnx_runtime(model, tokens):
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    path = _folder(model) / "int8.onnx"
    if not path.exists():
        fused = path.with_name("fused.onnx")
        optimize_model(str(_onnx(model)), "bert", opt_level=0).save_model_to_file(str(fused))
        quantize_dynamic(
            fused, path, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1}
        )
    return peers.by_length(model, peers.onnx_forward(path, "cpu", THREADS), tokens)


@cache
def _openvino_compiled(model, hint):
    import openvino

    path = _folder(model) / "int8.xml"
    if not path.exists():
        import nncf

        texts = made_up_texts(20, 64)
        _, samples = peers.sorted_batches(peers.hub_tokenizer(model), texts, 1)
        converted = openvino.convert_model(peers.torch_model(model), example_input=_example())
        openvino.save_model(
            nncf.quantize(converted, nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER),
            path,
        )
    settings = {"PERFORMANCE_HINT": hint}
    if os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2":  # it would still pick bfloat16, and fail
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    return openvino.Core().compile_model(path, "CPU", settings)


def _example():
    import torch

    return {
        "input_ids": torch.ones(2, 8, dtype=torch.long),
        "attention_mask": torch.ones(2, 8, dtype=torch.long).tril(5),
    }


def openvino_latency(model, tokens):
    request = _openvino_compiled(model, "LATENCY").create_infer_request()
    return peers.by_length(model, lambda batch: request.infer(batch)[0], tokens)


def openvino_throughput(model, tokens):
    import openvino

    tokenizer, logits = peers.hub_tokenizer(model), {}
    queue = openvino.AsyncInferQueue(_openvino_compiled(model, "THROUGHPUT"))
    queue.set_callback(
        lambda request, index: logits.update({index: request.get_output_tensor().data.copy()})
    )

    def score(texts):
        order, batches = peers.sorted_batches(tokenizer, texts, tokens)
        for index, batch in enumerate(batches):
            queue.start_async(batch, index)
        queue.wait_all()
        return peers.probabilities(order, [logits[index] for index in range(len(batches))])

    return score


def ctranslate2(model, tokens):
    """For DistilBERT. It runs the encoder, and the small head follows in NumPy."""
    import ctranslate2

    path = _folder(model) / "ctranslate2"
    if not path.exists():
        ctranslate2.converters.TransformersConverter(model).convert(str(path), quantization="int8")
    encoder = ctranslate2.Encoder(str(path), compute_type="int8", intra_threads=THREADS)
    head = {
        name: tensor.numpy()
        for name, tensor in peers.torch_model(model).state_dict().items()
        if "classifier" in name
    }

    def forward(batch):
        ids = [
            row[mask > 0].tolist()
            for row, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True)
        ]
        first = np.array(encoder.forward_batch(ids).last_hidden_state)[:, 0]
        pooled = (
            np.einsum("bi,oi->bo", first, head["pre_classifier.weight"])
            + head["pre_classifier.bias"]
        )
        return (
            np.einsum("bi,oi->bo", pooled.clip(0), head["classifier.weight"])
            + head["classifier.bias"]
        )

    return peers.by_length(model, forward, tokens)
