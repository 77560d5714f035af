"""Other libraries doing the same job, from strings to scores, each as it is best used."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

Scorer = Callable[[list[str]], Any]
Forward = Callable[[dict[str, Any]], Any]  # padded NumPy inputs to logits


def installed_peers(
    name: str, checkpoint: Path | None, device: str, threads: int
) -> Iterator[tuple[str, Callable[[], Scorer]]]:
    """`checkpoint` is the Hugging Face folder behind our model, where there is one."""
    if name == "lexicon" and find_spec("vaderSentiment"):
        yield "vaderSentiment", vader
    if checkpoint and find_spec("transformers") and find_spec("torch"):
        import torch

        torch.set_num_threads(threads)
        yield "transformers pipeline", lambda: pipeline(checkpoint, device)
        yield "PyTorch, sorted", lambda: sorted_torch(checkpoint, device)
        if find_spec("onnxruntime"):
            yield "plain ONNX export", lambda: plain_onnx(checkpoint, device, threads)


def vader() -> Scorer:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyzer = SentimentIntensityAnalyzer()
    return lambda texts: [analyzer.polarity_scores(text) for text in texts]


def torch_model(checkpoint: Path | str, device: str = "cpu") -> Any:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint)
    return model.to(device, torch.float32 if device == "cpu" else torch.float16).eval()


def hub_tokenizer(checkpoint: Path | str) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(checkpoint, model_max_length=512)


def pipeline(checkpoint: Path | str, device: str = "cpu", batch_size: int | None = None) -> Scorer:
    import transformers

    model = torch_model(checkpoint, device)
    run = transformers.pipeline(
        "text-classification", model, tokenizer=hub_tokenizer(checkpoint), device=device
    )
    size = batch_size or (32 if device == "cpu" else 256)
    return lambda texts: run(texts, batch_size=size, truncation=True, top_k=None)


def sorted_batches(
    tokenizer: Any, texts: list[str], tokens: int
) -> tuple[Any, list[dict[str, Any]]]:
    """The texts' order by length, and padded batches of about `tokens` in that order."""
    rows = tokenizer(
        texts, truncation=True, return_attention_mask=False, return_token_type_ids=False
    )["input_ids"]
    lengths = np.array([len(row) for row in rows])
    order, batches, first = np.argsort(-lengths), [], 0
    while first < len(rows):
        chosen = order[first : first + max(1, tokens // lengths[order[first]])]
        mask = np.arange(lengths[chosen[0]]) < lengths[chosen, None]
        ids = np.full(mask.shape, tokenizer.pad_token_id, np.int64)
        ids[mask] = np.concatenate([rows[row] for row in chosen])
        batches.append({"input_ids": ids, "attention_mask": mask.astype(np.int64)})
        first += len(chosen)
    return order, batches


def probabilities(order: Any, logits: list[Any]) -> Any:
    stacked = np.concatenate(logits)[np.argsort(order)]
    powers = np.exp(stacked - stacked.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def by_length(checkpoint: Path | str, forward: Forward, tokens: int) -> Scorer:
    tokenizer = hub_tokenizer(checkpoint)

    def score(texts: list[str]) -> Any:
        order, batches = sorted_batches(tokenizer, texts, tokens)
        return probabilities(order, [forward(batch) for batch in batches])

    return score


def sorted_torch(checkpoint: Path | str, device: str = "cpu") -> Scorer:
    import torch

    model = torch_model(checkpoint, device)

    def forward(batch: dict[str, Any]) -> Any:
        with torch.inference_mode():
            inputs = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
            return model(**inputs).logits.float().cpu().numpy()

    return by_length(checkpoint, forward, 1024 if device == "cpu" else 32768)


def export_onnx(checkpoint: Path | str, path: Path) -> Path:
    import torch

    names = ["input_ids", "attention_mask"]
    example = (torch.ones(2, 8, dtype=torch.long), torch.ones(2, 8, dtype=torch.long).tril(5))
    axes = {name: {0: "batch", 1: "length"} for name in names} | {"logits": {0: "batch"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            torch_model(checkpoint),
            example,
            path,
            input_names=names,
            output_names=["logits"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return path


def onnx_forward(path: Path, device: str, threads: int) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    provider: Any = "CPUExecutionProvider"
    if device != "cpu":
        provider = ("CUDAExecutionProvider", {"device_id": device.partition(":")[2]})
    session = onnxruntime.InferenceSession(path, options, [provider], enable_fallback=False)
    return lambda batch: session.run(None, batch)[0]


def plain_onnx(checkpoint: Path | str, device: str, threads: int) -> Scorer:
    with tempfile.TemporaryDirectory() as folder:
        forward = onnx_forward(export_onnx(checkpoint, Path(folder, "model.onnx")), device, threads)
    return by_length(checkpoint, forward, 1024 if device == "cpu" else 32768)
