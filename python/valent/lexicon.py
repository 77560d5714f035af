"""The lexicon model: a word list, and the rules that weigh each word in its context."""

from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from .errors import ModelError
from .heads import POLARITY
from .model import OnePassModel
from .options import Options

# In the order of Role in cpp/lexicon/lexicon.hpp.
ROLES = (
    "",
    "negator",
    "modifier",
    "contrast",
    "concession",
    "irrealis",
    "boundary",
    "alternative",
    "filler",
)
_TERMS = "terms.tsv"
_NOTICE = "LICENSE.txt"


class LexiconFiles(NamedTuple):
    """A lexicon as stored: lines of term, valence, role and factor, and the rules' settings."""

    terms: str
    rules: dict[str, float]
    notice: str

    @classmethod
    def read(cls, folder: Path, manifest: dict[str, Any]) -> "LexiconFiles":
        terms = (folder / _TERMS).read_text(encoding="utf-8")
        if (found := terms.count("\n")) != manifest["terms"]:
            raise ModelError(
                f"{folder / _TERMS} has {found} lines, and its manifest says {manifest['terms']}"
            )
        notice = folder / _NOTICE
        return cls(terms, manifest["rules"], notice.read_text("utf-8") if notice.exists() else "")

    def write(self, folder: Path) -> dict[str, Any]:
        (folder / _TERMS).write_text(self.terms, encoding="utf-8")
        if self.notice:
            (folder / _NOTICE).write_text(self.notice, encoding="utf-8")
        return {"terms": self.terms.count("\n"), "rules": self.rules}

    def compile(self) -> _core.LexiconScorer:
        rows = []
        for number, line in enumerate(self.terms.split("\n")[:-1], 1):
            try:
                term, valence, role, factor = (*line.split("\t"), "", "")[:4]
                rows.append((term, float(valence), ROLES.index(role), float(factor or 1)))
            except ValueError:
                raise ModelError(
                    f"{_TERMS}, line {number}, is not a valid term: {line!r}"
                ) from None
        return _core.LexiconScorer(rows, self.rules)


class LexiconModel(OnePassModel):
    scorer: _core.LexiconScorer

    def __init__(self, files: LexiconFiles, labels: tuple[str, ...], threads: int) -> None:
        super().__init__(files.compile(), labels, threads)
        self.files = files

    def _write(self, folder: Path) -> dict[str, Any]:
        return {"kind": "lexicon", "labels": self.labels, **self.files.write(folder)}


def open_model(folder: Path, manifest: dict[str, Any], options: Options) -> LexiconModel:
    options.require_cpu("lexicon")
    labels = options.name_labels(manifest.get("labels", POLARITY))
    return LexiconModel(LexiconFiles.read(folder, manifest), labels, options.threads)
