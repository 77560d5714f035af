"""Seeded, resumable fine-tuning of an encoder with a linear head for each task. It needs torch."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..transformer.network import Architecture, Tensors
from ..transformer.projection import Layer

_CHECKPOINT_SECONDS = 240


class Task(NamedTuple):
    outputs: int
    kind: str = "one_class"  # or multi_label, values, or tokens: a class for each token, or -1


class Goal(NamedTuple):
    task: str
    target: Any
    weight: float = 1.0


class Example(NamedTuple):
    ids: Sequence[int]
    goals: Sequence[Goal]


class Network(nn.Module):
    """Works on the tensors that transformer/network.py names, so that nothing needs converting.

    It has no dropout, which costs a fifth of the time on a CPU and gains nothing in a few passes.
    """

    def __init__(
        self, tensors: Tensors, architecture: Architecture, tasks: dict[str, Task], seed: int = 0
    ) -> None:
        super().__init__()
        self.architecture, self.tasks = architecture._replace(pooler="none"), tasks
        self.body = nn.ParameterDict(
            {
                name.replace(".", "/"): nn.Parameter(torch.tensor(tensor))
                for name, tensor in tensors.items()
                if name.startswith(("words", "positions", "embedding_norm", "layer"))
            }
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.heads = nn.ModuleDict(
                {n: nn.Linear(architecture.hidden, t.outputs) for n, t in tasks.items()}
            )
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.to(self.device)
        # Without its own instructions, bfloat16 is slower than float.
        self._halves = self.device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()

    def freeze(self, layers: int) -> None:
        """The embeddings, and this many of the first layers."""
        for name, weights in self.body.items():
            layer = name.partition("/")[0].removeprefix("layer")
            weights.requires_grad_(layer.isdigit() and int(layer) >= layers)

    def tensors(self) -> Tensors:
        return {name.replace("/", "."): _array(weights) for name, weights in self.body.items()}

    def head(self, task: str) -> Layer:
        weight, bias = map(_array, self.heads[task].parameters())
        return weight, bias

    def set_head(self, task: str, layer: Layer) -> None:
        self.heads[task].load_state_dict(
            {"weight": torch.tensor(layer[0]), "bias": torch.tensor(layer[1])}
        )

    def forward(self, batch: Sequence[Example]) -> tuple[torch.Tensor, list[torch.Tensor]]:
        """Each example's first-token state, and its tokens' states before the last layer.

        Examples share rows, so that little is padding.
        """
        width = max(64, *(len(example.ids) for example in batch))
        places = _first_fit([len(example.ids) for example in batch], width)
        layout = np.zeros((3, max(row for row, _ in places) + 1, width), np.int64)
        for number, (example, (row, start)) in enumerate(zip(batch, places, strict=True), 1):
            size = len(example.ids)
            layout[:, row, start : start + size] = example.ids, range(size), [number] * size
        ids, positions, owner = torch.from_numpy(layout).to(self.device)
        mask = (owner[:, None, :, None] != owner[:, None, None, :]).bfloat16() * -1e9
        rows, starts = map(list, zip(*places, strict=True))
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._halves):
            states = functional.embedding(ids, self.body["words"])
            states = self._norm(
                states + functional.embedding(positions, self.body["positions"]), "embedding_norm"
            )
            *layers, last = (f"layer{index}" for index in range(self.architecture.layers))
            for layer in layers:
                states = self._finish(states, self._attend(states, layer, mask), layer)
            firsts = self._finish(
                states[rows, starts], self._attend(states, last, mask)[rows, starts], last
            )
        tagged = [
            states[row, start : start + len(example.ids)].float()
            if any(self.tasks[goal.task].kind == "tokens" for goal in example.goals)
            else states[:0, 0]
            for example, (row, start) in zip(batch, places, strict=True)
        ]
        return firsts.float(), tagged

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        firsts, tokens = self(batch)
        total: torch.Tensor = firsts.new_zeros(())
        for name, task in self.tasks.items():
            chosen = [
                (i, goal)
                for i, each in enumerate(batch)
                for goal in each.goals
                if goal.task == name
            ]
            if not chosen:
                continue
            weights = np.array([goal.weight for _, goal in chosen], np.float32)
            targets = [goal.target for _, goal in chosen]
            if task.kind == "tokens":
                logits = self.heads[name](torch.cat([tokens[i] for i, _ in chosen]))
                wanted = torch.tensor(np.concatenate(targets), device=self.device)
                losses = functional.cross_entropy(logits, wanted, ignore_index=-1, reduction="none")
                weights = weights.repeat([len(target) for target in targets])
            else:
                logits = self.heads[name](firsts[[i for i, _ in chosen]])
                wanted = torch.tensor(np.array(targets, np.float32), device=self.device)
                losses = (
                    _LOSSES[task.kind](logits, wanted, reduction="none")
                    .reshape(len(chosen), -1)
                    .sum(1)
                )
            total = total + losses @ torch.tensor(weights, device=self.device)
        return total / len(batch)

    def _linear(self, states: torch.Tensor, name: str) -> Any:
        return functional.linear(states, self.body[f"{name}/weight"], self.body[f"{name}/bias"])

    def _norm(self, states: torch.Tensor, name: str) -> torch.Tensor:
        gain, bias = self.body[f"{name}/weight"], self.body[f"{name}/bias"]
        return functional.layer_norm(states, gain.shape, gain, bias, self.architecture.epsilon)

    # Written out, since the fused operator's backward pass is slower on a CPU.
    def _attend(self, states: torch.Tensor, layer: str, mask: torch.Tensor) -> torch.Tensor:
        queries, keys, values = (
            self._linear(states, f"{layer}/{part}")
            .unflatten(2, (self.architecture.heads, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.transpose(2, 3) * self.architecture.head_size**-0.5 + mask
        context: torch.Tensor = scores.softmax(-1) @ values
        return context.transpose(1, 2).flatten(2)

    def _finish(self, states: torch.Tensor, context: torch.Tensor, layer: str) -> torch.Tensor:
        states = self._norm(
            states + self._linear(context, f"{layer}/output"), f"{layer}/attention_norm"
        )
        inner = functional.gelu(self._linear(states, f"{layer}/up"))
        return self._norm(states + self._linear(inner, f"{layer}/down"), f"{layer}/final_norm")


_LOSSES: dict[str, Callable[..., torch.Tensor]] = {
    "one_class": functional.cross_entropy,
    "multi_label": functional.binary_cross_entropy_with_logits,
    "values": functional.mse_loss,
}


def _array(weights: torch.Tensor) -> Any:
    return weights.detach().cpu().numpy()


def _first_fit(lengths: list[int], width: int) -> list[tuple[int, int]]:
    used: list[int] = []
    places = [(0, 0)] * len(lengths)
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        row = next(
            (r for r, taken in enumerate(used) if taken + lengths[index] <= width), len(used)
        )
        if row == len(used):
            used.append(0)
        places[index] = (row, used[row])
        used[row] += lengths[index]
    return places


def shuffled_batches(examples: list[Example], size: int, seed: int) -> Iterator[list[Example]]:
    order = random.Random(seed).sample(examples, len(examples))
    return (order[start : start + size] for start in range(0, len(order), size))


def fit(
    network: Network,
    batches: list[list[Example]],
    rate: float,
    *,
    checkpoint: Path | None = None,
    progress: bool = True,
) -> None:
    """Runs the batches that `checkpoint` has not seen. The rate rises quickly, and falls to 0."""
    from tqdm import tqdm

    body = [weights for weights in network.body.values() if weights.requires_grad]
    groups = [
        {"params": body, "peak": rate},
        {"params": list(network.heads.parameters()), "peak": 8 * rate},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
    saved_at = time.monotonic()
    steps = tqdm(
        range(done, len(batches)), "training", len(batches), initial=done, disable=not progress
    )
    for step in steps:
        share = (step + 0.5) / len(batches)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(share / 0.05, 1 - share)
        loss = network.loss(batches[step])
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        steps.set_postfix(loss=loss.item(), refresh=False)
        if checkpoint and (
            step + 1 == len(batches) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS
        ):
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "done": step + 1}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved_at = time.monotonic()
