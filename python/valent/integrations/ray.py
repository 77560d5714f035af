"""Scores a Ray Data dataset on a pool of actors. valent must be installed on every node."""

from typing import Any

import pyarrow as pa

from ..errors import import_extra
from . import Columns, loaded, with_results


class _Actor:
    def __init__(self, model: str | None, options: dict[str, Any]) -> None:
        granted = import_extra("ray", "ray").get_runtime_context().get_assigned_resources()
        # Ray shows an actor only its own cards.
        device = "cuda:all" if granted.get("GPU") else "cpu"
        self._model = loaded(
            model, **{"threads": max(1, int(granted.get("CPU", 1))), "device": device} | options
        )

    def __call__(self, rows: pa.Table, columns: Columns) -> pa.Table:
        return with_results(self._model, rows, columns)


def score(
    dataset: Any,
    column: str,
    model: str | None = None,
    *,
    actors: int | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    batch_size: int = 8192,
    prefix: str | None = None,
    probs: bool = False,
    target: str | None = None,
    target_column: str | None = None,
    **options: Any,
) -> Any:
    """The dataset with the result columns added. Without `actors`, Ray sizes the pool.

    `num_cpus` and `num_gpus` are each actor's, and `options` go to `valent.load` in each.
    """
    return dataset.map_batches(
        _Actor,
        fn_constructor_args=(model, options),
        fn_args=(Columns(column, prefix, probs, target, target_column),),
        batch_format="pyarrow",
        batch_size=batch_size,
        compute=import_extra("ray.data", "ray").ActorPoolStrategy(size=actors),
        num_cpus=num_cpus,
        num_gpus=num_gpus,
    )
