"""vaderSentiment 3.3.2's results, from our core: change the import, and nothing else."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _core
from .errors import InputError
from .labels import Labels
from .manifest import read_json
from .model import OnePassModel
from .options import Options
from .sources import BUNDLED

_LEXICON, _EMOJI, _RULES = "vader_lexicon.txt", "emoji_utf8_lexicon.txt", "rules.json"


class _Watched(dict[str, Any]):
    """Tells of every change, so that the core's tables can be built again."""

    def __init__(self, items: Mapping[str, Any], changed: Callable[[], None]) -> None:
        super().__init__(items)
        self._changed = changed

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _watching(name: str) -> Callable[..., Any]:
    def method(self: _Watched, *arguments: Any, **named: Any) -> Any:
        try:
            return getattr(dict, name)(self, *arguments, **named)
        finally:
            self._changed()

    return method


for _name in (
    "__setitem__",
    "__delitem__",
    "__ior__",
    "clear",
    "pop",
    "popitem",
    "setdefault",
    "update",
):
    setattr(_Watched, _name, _watching(_name))


class SentimentIntensityAnalyzer:
    """`lexicon` and `emojis` are dicts that may be changed or replaced at any time."""

    lexicon: dict[str, float]
    emojis: dict[str, str]
    _analyze: Callable[[str], dict[str, float]] | None

    def __init__(
        self,
        lexicon_file: str | os.PathLike[str] = _LEXICON,
        emoji_lexicon: str | os.PathLike[str] = _EMOJI,
    ) -> None:
        folder = BUNDLED / "vader"
        self.lexicon = _read(folder / _LEXICON if lexicon_file == _LEXICON else lexicon_file, float)
        self.emojis = _read(folder / _EMOJI if emoji_lexicon == _EMOJI else emoji_lexicon, str)

    def polarity_scores(self, text: str) -> dict[str, float]:
        """`neg`, `neu`, `pos` and `compound`."""
        return (self._analyze or self._prepare())(text)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("lexicon", "emojis"):
            value = _Watched(value, self._forget)
            self._forget()
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_analyze": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def _forget(self) -> None:
        self._analyze = None

    def _prepare(self) -> Callable[[str], dict[str, float]]:
        rules = read_json(BUNDLED / "vader" / _RULES)
        self._analyze = analyze = _compile(self.lexicon, self.emojis, rules).polarity_call()
        return analyze


class VaderModel(OnePassModel):
    """`score` is the compound, and `probs` the three shares."""

    def __init__(self, folder: Path, labels: Labels, threads: int) -> None:
        self._lists = {
            _LEXICON: _read(folder / _LEXICON, float),
            _EMOJI: _read(folder / _EMOJI, str),
        }
        self._rules = read_json(folder / _RULES)
        super().__init__(
            _compile(self._lists[_LEXICON], self._lists[_EMOJI], self._rules), labels, threads
        )

    def _write(self, folder: Path) -> dict[str, Any]:
        for name, entries in self._lists.items():
            (folder / name).write_text("".join(f"{k}\t{v}\n" for k, v in entries.items()), "utf-8")
        (folder / _RULES).write_text(json.dumps(self._rules), "utf-8")
        return {"kind": "vader"}


def _read(path: str | os.PathLike[str], convert: Callable[[str], Any]) -> dict[str, Any]:
    entries = {}
    for number, line in enumerate(Path(path).read_text("utf-8").split("\n"), 1):
        try:
            if line:
                term, value = line.strip().split("\t")[:2]
                entries[term] = convert(value)
        except ValueError:
            raise InputError(
                f"{path}, line {number}: expected a term, a tab and its value"
            ) from None
    return entries


def _compile(
    lexicon: Mapping[str, float], emojis: Mapping[str, str], rules: dict[str, Any]
) -> _core.Vader:
    # VADER looks at one character at a time, so it never finds an emoji made of several.
    single = {ord(emoji): name for emoji, name in emojis.items() if len(emoji) == 1}
    valences = [(term, float(value)) for term, value in lexicon.items() if isinstance(term, str)]
    boosters, idioms = (list(rules[name].items()) for name in ("boosters", "idioms"))
    return _core.Vader(valences, boosters, idioms, rules["negators"], single)


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> VaderModel:
    options.require_cpu("VADER")
    return VaderModel(folder, options.labels_in(manifest), options.threads)
