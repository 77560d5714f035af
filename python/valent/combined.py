"""Several models as one. Those that share an encoder run it once."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._core import Texts
from .errors import InputError, ModelError
from .model import Model, Steps
from .results import Results


class Combined(Model):
    """Gives the first model's results, with every model's in `parts`.

    A part is named after its model's task, and where tasks repeat, after the model too.
    """

    def __init__(self, models: Sequence[Model]) -> None:
        tasks = Counter(model.task for model in models)
        self.parts = {
            model.task + (f"_{Path(model.name).name}" if tasks[model.task] > 1 else ""): model
            for model in models
        }
        if len(self.parts) < len(models):
            raise InputError("two of the models have the same task and name")
        first, slowest = models[0], min(models, key=lambda model: model.batch_tokens)
        self.name = ",".join(model.name for model in models)
        self.labels, self.scripts, self.task = first.labels, first.scripts, ""
        self._run_like(slowest)
        # Aspects that are found, and not given, have rows of their own.
        self.takes_target = self.needs_target = any(model.takes_target for model in models)

    def score_in_steps(self, texts: Texts, budget: int | None) -> Steps:
        groups: dict[object, list[Model]] = {}
        for model in self.parts.values():
            groups.setdefault(model.shared_work or model, []).append(model)
        found: dict[Model, Results] = {}
        for first, *others in groups.values():
            each = yield from first.score_with(others, texts, budget)
            found |= zip((first, *others), each, strict=True)
        parts = {name: found[model] for name, model in self.parts.items()}
        lead = next(iter(parts.values()))
        return Results(lead.labels, lead.codes, lead.score, lead.outputs, parts=parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Combined, (list(self.parts.values()),)

    def _write(self, folder: Path) -> dict[str, Any]:
        raise ModelError("save each of the combined models by itself")


def combine(models: Sequence[Model]) -> Model:
    return Combined(models) if models[1:] else models[0]
