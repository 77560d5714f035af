"""Where files are: paths, folders, globs, and object stores through Arrow's file systems."""

import glob
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa

from ..errors import InputError
from .formats import known_format


class Place(NamedTuple):
    name: str  # a path, a URL, or - for standard input
    stamp: tuple[int, int] | None  # size and time of change; None for what can be read only once


def is_url(name: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9]+://", name))


def shown(name: str) -> str:
    """A name for messages: without the keys that a URL may hold."""
    if name == "-":
        return "standard input"
    if name.startswith(("abfs://", "abfss://")):  # what stands before the @ is the container
        return re.sub(r":[^/@]*(?=@)|\?.*", "", name)
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", name) if is_url(name) else name


def find_inputs(names: Sequence[str], outputs: Sequence[str]) -> list[Place]:
    """A folder stands for the files of known formats in it. `outputs` are never found by chance."""
    places = []
    for name in names:
        found = (
            [Place(name, None)] if name == "-" else _remote(name) if is_url(name) else _local(name)
        )
        if [place.name for place in found] != [name]:
            found = [
                place for place in found if not any(is_same(place.name, each) for each in outputs)
            ]
        if not found:
            raise InputError(f"{shown(name)}: no such file")
        places += found
    return places


def is_same(first: str, second: str) -> bool:
    first, second = (
        shown(name).removeprefix("file://") if name != "-" else "/dev/stdin"
        for name in (first, second)
    )
    if os.path.isfile(first) and os.path.isfile(second):
        return os.path.samefile(first, second)
    return not os.path.exists(first) and os.path.abspath(first) == os.path.abspath(second)


def open_place(name: str) -> Any:
    with _errors_named():
        if not is_url(name):
            return open(name, "rb")
        store, path = _store(name)
        return io.BufferedReader(store.open_input_file(path))


def upload(source: Path, url: str) -> None:
    from pyarrow.fs import copy_files

    store, path = _store(url)
    copy_files(str(source), path, destination_filesystem=store)


def _local(name: str) -> list[Place]:
    if os.path.isdir(name):
        paths = glob.glob("**", root_dir=name, recursive=True)
        names = [os.path.join(name, path) for path in paths if _is_data(path)]
    else:
        names = [name] if os.path.exists(name) else glob.glob(name, recursive=True)
    stats = ((each, os.stat(each)) for each in sorted(names) if not os.path.isdir(each))
    return [
        Place(each, (stat.st_size, stat.st_mtime_ns) if os.path.isfile(each) else None)
        for each, stat in stats
    ]


def _remote(url: str) -> list[Place]:
    from pyarrow.fs import FileSelector

    with _errors_named(f"{shown(url)}: "):
        store, path = _store(url)
        if "*" not in path and (info := store.get_file_info(path)).is_file:
            return [Place(url, (info.size, info.mtime_ns))]
        folder = path.partition("*")[0].rpartition("/")[0] if "*" in path else path.rstrip("/")
        listed = store.get_file_info(FileSelector(folder, allow_not_found=True, recursive=True))
    base, mark, query = url.partition("?")
    base = base.partition("*")[0].rpartition("/")[0] if "*" in path else base.rstrip("/")
    return sorted(
        Place(
            f"{base}{quote(info.path.removeprefix(folder))}{mark}{query}",
            (info.size, info.mtime_ns),
        )
        for info in listed
        if info.is_file
        and (
            fnmatchcase(info.path, path)
            if "*" in path
            else _is_data(info.path.removeprefix(folder))
        )
    )


def _is_data(path: str) -> bool:
    """Not hidden, no marker like Spark's _SUCCESS, and no lock file of Excel's."""
    return bool(known_format(path)) and not any(
        part.startswith((".", "_", "~$")) for part in Path(path).parts
    )


def _store(url: str) -> tuple[Any, str]:
    from pyarrow.fs import FileSystem

    store, path = FileSystem.from_uri(url)
    return store, path


@contextmanager
def _errors_named(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        cause = re.sub(
            r"\w+://\S+", lambda url: shown(url[0]), getattr(error, "strerror", None) or str(error)
        )
        raise InputError(prefix + cause) from None
