"""Converted models on disk, so that only the first load pays for the conversion."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple, TypeVar

CONVERTER_VERSION = 1  # raise it with any change to what a conversion writes
T = TypeVar("T")
_in_use = ContextVar("in_use", default=True)


class Identity(NamedTuple):
    place: str  # a hub model's holds its commit
    stamp: str  # changes whenever the weights there do


def cache_folder() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("VALENT_CACHE") or Path(shared, "valent"))


@contextmanager
def without_cache() -> Iterator[None]:
    token = _in_use.set(False)
    try:
        yield
    finally:
        _in_use.reset(token)


def cached(
    identity: Identity | None,
    variant: str,
    convert: Callable[[], bytes],
    open_: Callable[[Path | bytes], T],
) -> T:
    """Opens the cached conversion, or makes it. With a read-only cache it stays in memory."""
    if identity is None or not _in_use.get():
        return open_(convert())
    slot = cache_folder() / f"{_digest(identity.place)}-{variant}"
    path = slot.with_stem(f"{slot.stem}-{_digest(f'{CONVERTER_VERSION} {identity.stamp}')}")
    with ExitStack() as stack:
        # One process converts while the others wait. The system frees a killed one's lock.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(open(f"{slot}.lock", "w"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # a forked child would keep it
        if os.path.exists(path):
            with suppress(Exception):  # a damaged entry is made again
                return open_(path)
        converted = convert()
        opened = open_(converted)
        _store(path, converted, outdated=slot.parent.glob(f"{slot.stem}-*"))
        return opened


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _store(path: Path, converted: bytes, outdated: Iterable[Path]) -> None:
    partial = Path(f"{path}.partial")
    with suppress(OSError):
        try:
            for entry in outdated:
                entry.unlink()
            with partial.open("wb") as file:
                file.write(converted)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
