"""Converted models on disk, so that only the first load pays for the conversion."""

import fcntl
import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

CONVERTER_VERSION = 1  # raise it with any change to what a conversion writes
T = TypeVar("T")


def cache_folder() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("VALENT_CACHE") or Path(shared, "valent"))


def cached(
    identity: str | None,
    variant: str,
    convert: Callable[[], bytes],
    open_: Callable[[Path | bytes], T],
) -> T:
    """Opens the cached conversion, or makes it. With a read-only cache it stays in memory."""
    if identity is None:
        return open_(convert())
    key = hashlib.sha256(f"{CONVERTER_VERSION} {identity}".encode()).hexdigest()[:24]
    path = cache_folder() / f"{key}-{variant}"
    with ExitStack() as stack:
        # One process converts while the others wait. The system frees a killed one's lock.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(open(f"{path}.lock", "w")), fcntl.LOCK_EX)
        if os.path.exists(path):
            with suppress(Exception):  # a damaged entry is made again
                return open_(path)
        converted = convert()
        opened = open_(converted)
        _store(path, converted)
        return opened


def _store(path: Path, converted: bytes) -> None:
    partial = Path(f"{path}.partial")
    with suppress(OSError):
        try:
            with partial.open("wb") as file:
                file.write(converted)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
