"""Notices text in a writing system that a model cannot read."""

from collections import Counter
from collections.abc import Collection

from ._core import Texts


class ScriptWarning(UserWarning):
    """Most of the texts are in a script that the model does not know."""


def scripts_of(texts: Texts) -> list[str]:
    """Those of at least one in fifty of the texts."""
    counts = texts.count_scripts(5000)
    return sorted(name for name, count in counts.items() if 50 * count >= sum(counts.values()))


def unreadable(counts: dict[str, int], known: Collection[str] | None) -> str | None:
    """What to say if most of the counted texts are in other scripts than the known ones."""
    if not known:
        return None
    foreign = Counter({name: count for name, count in counts.items() if name not in known})
    if 2 * foreign.total() <= sum(counts.values()):
        return None
    return (
        f"most of the text is in {foreign.most_common(1)[0][0]} script, and this model reads only "
        f"{' and '.join(known)}, so its results mean nothing; use a model or lexicon for that "
        "language"
    )
