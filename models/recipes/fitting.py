"""Seeded, resumable fine-tuning of an encoder with one linear head for each task, on a CPU."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModel

MULTI_LABEL_TASKS = {"emotion"}
_CHECKPOINT_SECONDS = 240


@dataclass(frozen=True)
class Example:
    ids: Sequence[int]
    target: Sequence[float]
    weight: float = 1.0
    task: str = "polarity"
    second_segment: int | None = None  # where the target of an aspect or stance pair starts


class Network(nn.Module):
    def __init__(self, name: str, classes: dict[str, int]) -> None:
        super().__init__()
        torch.manual_seed(0)
        # Dropout costs a fifth of the time on a CPU, and gains nothing in so few passes.
        self.encoder: Any = AutoModel.from_pretrained(
            name,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",  # its backward pass is quicker on a CPU
        )
        config = self.encoder.config
        self.first_position = config.pad_token_id + 1 if config.model_type == "roberta" else 0
        self.heads = nn.ModuleDict(
            {t: nn.Linear(config.hidden_size, n) for t, n in classes.items()}
        )

    def optimizer(self, head_boost: float) -> torch.optim.Optimizer:
        groups: list[dict[str, Any]] = [
            {"params": [weights for weights in self.encoder.parameters() if weights.requires_grad]},
            {"params": list(self.heads.parameters()), "boost": head_boost},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def forward(self, batch: Sequence[Example]) -> torch.Tensor:
        """Each example's first-token state. Examples share rows, so that little is padding."""
        width = max(64, *(len(example.ids) for example in batch))
        places = _first_fit([len(example.ids) for example in batch], width)
        shape = (4, max(row for row, _ in places) + 1, width)
        ids, positions, segments, owner = torch.zeros(shape, dtype=torch.long)
        for number, (example, (row, start)) in enumerate(zip(batch, places, strict=True), 1):
            end = start + len(example.ids)
            ids[row, start:end] = torch.tensor(example.ids)
            positions[row, start:end] = torch.arange(end - start) + self.first_position
            owner[row, start:end] = number
            if example.second_segment is not None:
                segments[row, start + example.second_segment : end] = 1
        mask = (owner[:, None, :, None] != owner[:, None, None, :]).bfloat16() * -1e9
        rows, starts = map(list, zip(*places, strict=True))
        # After the last attention only the first tokens matter, so the others are dropped there.
        last = self.encoder.encoder.layer[-1].attention.output
        with (
            last.register_forward_pre_hook(
                lambda _, inputs: tuple(x[rows, starts][None] for x in inputs)
            ),
            torch.autocast("cpu", torch.bfloat16),
        ):
            states: torch.Tensor = self.encoder(
                input_ids=ids, attention_mask=mask, position_ids=positions, token_type_ids=segments
            ).last_hidden_state
        return states[0].float()

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        states = self(batch)
        total = torch.zeros(())
        for task in sorted({example.task for example in batch}):
            chosen = [i for i, example in enumerate(batch) if example.task == task]
            logits = self.heads[task](states[chosen])
            targets = torch.tensor([batch[i].target for i in chosen])
            if task in MULTI_LABEL_TASKS:
                losses = nn.BCEWithLogitsLoss(reduction="none")(logits, targets).sum(1)
            else:
                losses = nn.CrossEntropyLoss(reduction="none")(logits, targets)
            total = total + losses @ torch.tensor([batch[i].weight for i in chosen])
        return total / len(batch)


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
    optimizer: torch.optim.Optimizer,
    batches: list[list[Example]],
    rate: Callable[[float], float],
    checkpoint: Path,
) -> None:
    """Runs the batches that `checkpoint` has not seen. `rate` maps progress to a learning rate."""
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
    saved_at, losses = time.monotonic(), []
    for step in range(done, len(batches)):
        for group in optimizer.param_groups:
            group["lr"] = rate((step + 0.5) / len(batches)) * group.get("boost", 1.0)
        loss = network.loss(batches[step])
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 25 == 0:
            mean = sum(losses[-100:]) / len(losses[-100:])
            print(
                f"{time.strftime('%X')} {checkpoint.stem} {step}/{len(batches)} {mean:.3f}",
                flush=True,
            )
        if step + 1 == len(batches) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "done": step + 1}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved_at = time.monotonic()
