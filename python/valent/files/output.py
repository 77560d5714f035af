"""Where a job's bytes go. A file grows in a hidden folder, and a broken job goes on from there."""

import fcntl
import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError
from ..transformer.cache import cache_folder
from .formats import compression_of
from .places import is_url, shown, upload
from .writing import APPENDABLE, finish_file

_CHECKPOINT_SECONDS = 1


@dataclass
class Tally:
    """What the output holds so far."""

    size: int = 0
    rows: int = 0
    escaped: int = 0
    labels: Counter[str] = field(default_factory=Counter)


class Output:
    def __init__(
        self, stream: BinaryIO, tally: Tally, state: Path | None = None, identity: str = ""
    ) -> None:
        self.tally = tally
        self._stream, self._state, self._identity = stream, state, identity
        self._saved_at = time.monotonic()

    def append(self, data: Any, rows: int, escaped: int, labels: Counter[str]) -> None:
        self._stream.write(data)
        self._stream.flush()
        before = self.tally
        self.tally = Tally(
            before.size + len(data),
            before.rows + rows,
            before.escaped + escaped,
            before.labels + labels,
        )
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self.checkpoint()

    def checkpoint(self) -> None:
        """The rows reach the disk before the state that counts them."""
        if self._state:
            os.fsync(self._stream.fileno())
            draft = self._state.with_suffix(".draft")
            draft.write_text(json.dumps({"identity": self._identity, **vars(self.tally)}))
            draft.replace(self._state)
        self._saved_at = time.monotonic()


@contextmanager
def open_output(name: str | None, kind: str, identity: str | None) -> Iterator[Output]:
    """Without a name it writes to standard output. Without an identity it cannot resume."""
    compression = compression_of(shown(name)) if name else None
    if name is None or (os.path.exists(name) and not os.path.isfile(name)):  # a device or a pipe
        with ExitStack() as stack:
            stream = stack.enter_context(open(name, "wb")) if name else sys.stdout.buffer
            if kind in APPENDABLE:
                yield Output(stream, Tally())
                return
            rows = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="valent-")), "rows")
            yield Output(stack.enter_context(rows.open("wb")), Tally())
            shutil.copyfileobj(
                stack.enter_context(finish_file(rows, kind, None).open("rb")), stream
            )
        return

    with _work_folder(name, keep_on_failure=identity is not None) as folder:
        rows, state = folder / "rows", folder / "state.json"
        tally = _earlier_tally(state, rows, identity)
        with rows.open("ab") as stream:
            stream.truncate(tally.size)
            output = Output(stream, tally, state, identity or "")
            output.checkpoint()  # replaces the state of another job at once
            try:
                yield output
            except BaseException:
                with suppress(OSError):
                    output.checkpoint()
                raise
            output.checkpoint()
        _deliver(finish_file(rows, kind, compression), name)


@contextmanager
def _work_folder(name: str, keep_on_failure: bool) -> Iterator[Path]:
    if is_url(name):
        folder = cache_folder() / "jobs" / hashlib.sha256(name.encode()).hexdigest()[:16]
    elif not (path := Path(name).resolve()).parent.is_dir():
        raise InputError(f"cannot write {name}: its folder does not exist")
    else:
        folder = path.with_name(f".{path.name}.valent")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing {shown(name)}") from None
        try:
            yield folder
        except BaseException:
            # A malformed row leaves nothing to resume: mending it changes the input.
            if not keep_on_failure or isinstance(sys.exception(), InputError):
                shutil.rmtree(folder)
            raise
        shutil.rmtree(folder)


def _earlier_tally(state: Path, rows: Path, identity: str | None) -> Tally:
    with suppress(OSError, ValueError, KeyError):
        saved = json.loads(state.read_bytes())
        if saved["identity"] == identity and saved["size"] <= rows.stat().st_size:
            return Tally(saved["size"], saved["rows"], saved["escaped"], Counter(saved["labels"]))
    return Tally()


def _deliver(finished: Path, name: str) -> None:
    if is_url(name):
        return upload(finished, name)
    with finished.open("rb") as file:
        os.fsync(file.fileno())
    if os.path.exists(name):
        shutil.copymode(name, finished)
    finished.replace(Path(name).resolve())
