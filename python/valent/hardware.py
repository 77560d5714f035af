"""What this machine has."""

import ctypes
import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from . import _core


@cache
def cuda_cards() -> list[str] | None:
    """The names of the cards that NVIDIA's driver offers this process; None without a driver."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    count, card, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    names = []
    for index in range(count.value):
        driver.cuDeviceGet(ctypes.byref(card), index)
        driver.cuDeviceGetName(name, len(name), card)
        names.append(name.value.decode())
    return names


def installed_version(distribution: str) -> str | None:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


def describe_hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "processor": named[1] if named else platform.machine(),
        "threads": _core.available_cpus(),
        "kernels": _core.active_isa(),
        "gpus": cuda_cards() or [],
    }
