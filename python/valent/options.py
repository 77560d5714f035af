"""How and where a model is to run."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .errors import DeviceError, InputError, ModelError
from .labels import Labels
from .texts import thread_count

PRECISIONS = ("auto", "fp32", "int8", "fp16")
BACKENDS = ("auto", "native", "onnxruntime")


class Options(NamedTuple):
    device: str
    threads: int
    precision: str
    backend: str
    labels: Sequence[str] | None
    threshold: float | None

    @classmethod
    def of(
        cls,
        device: str = "auto",
        threads: int | None = None,
        precision: str = "auto",
        backend: str = "auto",
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
    ) -> "Options":
        """From what a user gave."""
        options = cls(device, thread_count(threads), precision, backend, labels, threshold)
        options._check()
        return options

    def _check(self) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:(all|\d+(,\d+)*))?", str(self.device)):
            raise DeviceError(
                f"unknown device {self.device!r}; use auto, cpu, cuda, cuda:N, cuda:N,M or cuda:all"
            )
        for value, known in ((self.precision, PRECISIONS), (self.backend, BACKENDS)):
            if value not in known:
                raise InputError(f"{value!r} is not one of {', '.join(known)}")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {self.threshold}")

    def require_cpu(self, kind: str) -> None:
        if self.device.startswith("cuda"):
            raise DeviceError(f"a {kind} model runs on the CPU only; use device 'cpu' or 'auto'")

    def labels_in(self, manifest: dict[str, Any]) -> Labels:
        own = manifest["labels"], manifest.get("dimensions", ()), manifest.get("thresholds")
        return self.name_labels(Labels(*own))

    def name_labels(self, own: Labels) -> Labels:
        names = tuple(own if self.labels is None else self.labels)
        if len(set(names)) != len(names) or len(names) != len(own):
            raise ModelError(f"the model needs {len(own)} distinct labels, not {list(names)}")
        if own.thresholds and len(own.thresholds) != len(own):
            raise ModelError(
                f"the model has {len(own)} labels and {len(own.thresholds)} thresholds"
            )
        return own.renamed(names)
