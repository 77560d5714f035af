"""Reads users' lexicon files, picking each one's format."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from . import published, tables
from .word_list import Source, WordList

_LARGEST = 512 << 20  # bytes
Reader = Callable[[Source, WordList], None]
# SentiStrength's and SO-CAL's files look like any two columns, so their names tell them apart.
_BY_NAME: dict[str, Reader] = {
    r"(emotion|sentiment|emoticon|idiom)lookuptable.*": published.sentistrength_terms,
    r"boosterwordlist.*": published.sentistrength_boosters,
    r"negatingwordlist.*": published.sentistrength_negators,
    r"(adj|adv|noun|verb|extra)_dict.*": published.socal_terms,
    r"int_dict.*": published.socal_intensifiers,
}
_BY_CONTENT: dict[str, Reader] = {
    r"\A\s*<(\?xml|sentiment\b|word\s)": published.pattern,
    r"^type=\w+\s": published.mpqa,
    r"^[anvrs]\t\d+\t[\d.]+\t[\d.]+\t": published.sentiwordnet,
    r"^[^,\t\n]+, \w+, [^,\n]+, (positive|negative|neutral)[\w/]*, ": published.rusentilex,
    r"(?i)^\"?word\"?[,;\t](?=.*\bnegative\b)(?=.*\bpositive\b)(?=.*(seq|count|uncertainty))": (
        tables.loughran_mcdonald
    ),
    r"^\S*(\w\)_|_\(\w|_#\w+\??#|\[\w+\|\w+)\S*\s+-?[\d.]+\s*$": published.socal_terms,
}


def read_lists(paths: Sequence[str | os.PathLike[str]], encoding: str | None) -> WordList:
    found = WordList()
    for path in _files(paths):
        source = Source(path, _text_of(path, encoding))
        reader = _named_reader(path) or next(
            (
                each
                for mark, each in _BY_CONTENT.items()
                if re.search(mark, source.text[: 1 << 16], re.M)
            ),
            tables.any_table,
        )
        source.read_with(reader, own := WordList())
        found.join(own)
    if not found.terms:
        raise InputError(f"no terms in {', '.join(map(str, paths)) or 'no file'}")
    return found


def _named_reader(path: Path) -> Reader | None:
    return next(
        (each for name, each in _BY_NAME.items() if re.fullmatch(name, path.stem.lower())), None
    )


def _files(paths: Sequence[str | os.PathLike[str]]) -> Iterator[Path]:
    """Of a folder, the files of SentiStrength, SO-CAL, or Hu and Liu."""
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("give each file as an argument of its own")
    for path in map(Path, paths):
        if path.is_dir():
            inside = (each for each in sorted(path.iterdir()) if each.is_file())
            yield from (each for each in inside if _named_reader(each) or tables.sign_in_name(each))
        else:
            yield path


def _text_of(path: Path, encoding: str | None) -> str:
    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(
                f"{path} is larger than the limit of {_LARGEST >> 20} MB for a lexicon"
            )
        data = path.read_bytes()
        # These lists are published with stray Latin-1 bytes.
        mixed = not encoding and (_named_reader(path) or tables.sign_in_name(path))
        text = data.decode(encoding or "utf-8", "surrogateescape" if mixed else "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}, is not valid {encoding or 'UTF-8'}; save it as UTF-8, or "
            "with `valent lexicon read` name its encoding"
        ) from None
    except (OSError, LookupError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    text = text.translate({0xDC00 + byte: byte for byte in range(128, 256)}) if mixed else text
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
