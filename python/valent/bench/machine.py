"""The hardware's peak, and the memory in use."""

import os
import resource
import subprocess
import time
from contextlib import suppress
from functools import cache

from .. import _core
from ..hardware import cuda_cards
from ..model import Model

# NVIDIA's data sheets: dense fp16 tensor TFLOPS. The first name that a card's contains counts.
_FP16_TFLOPS = {
    "H100 PCIe": 756,
    "H100 NVL": 835,
    "H200 NVL": 835,
    "H100": 989,
    "H200": 989,
    "A100": 312,
    "L40S": 362,
    "L40": 181,
    "L4": 121,
    "A10G": None,
    "A10": 125,
    "T4": 65,
}


@cache
def int8_peak(threads: int) -> float:
    """Multiply-adds a second on registers alone, measured."""
    rates = []
    for _ in range(5):
        started = time.perf_counter()
        rates.append(_core.peak_int8(20_000_000, threads) / (time.perf_counter() - started))
    return max(rates)


def peak_of(model: Model) -> float | None:
    """Multiply-adds a second in the model's precision, where that is known."""
    if model.device == "cpu":
        has_vnni = _core.active_isa().endswith("vnni")  # four bytes in the time of one float
        share = {"int8": 1, "fp32": 0.25 if has_vnni else 0}.get(model.precision, 0)
        return share * int8_peak(model.threads) or None
    names = [(cuda_cards() or [])[card] for card in _cards(model)]
    peaks = [
        next(
            (
                peak
                for key, peak in _FP16_TFLOPS.items()
                if f" {key} " in f" {name} ".replace("-", " ")
            ),
            None,
        )
        for name in names
    ]
    return sum(filter(None, peaks)) * 1e12 / 2 if all(peaks) and model.precision == "fp16" else None


def host_megabytes() -> float:
    with suppress(OSError), open("/proc/self/statm") as fields:
        return int(fields.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def gpu_megabytes(model: Model) -> float | None:
    """Of all this machine's cards and processes."""
    if model.device != "cpu":
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
            return sum(map(float, subprocess.check_output(query).split()))
    return None


def _cards(model: Model) -> list[int]:
    return [int(card) for card in model.device.removeprefix("cuda:").split(",")]
