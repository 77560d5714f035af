"""Rebuilds models/vader and models/pattern from vaderSentiment 3.3.2's and TextBlob's data.

python -m models.recipes.ported
"""

import json
from importlib.resources import files
from pathlib import Path

from textblob._text import EMOTICONS
from vaderSentiment import vaderSentiment as original

from valent import Lexicon
from valent.features import words
from valent.lexicon.terms import Term

MODELS = Path(__file__).parent.parent


def write_vader(folder: Path) -> None:
    analyzer = original.SentimentIntensityAnalyzer()
    lists = {"vader_lexicon.txt": analyzer.lexicon, "emoji_utf8_lexicon.txt": analyzer.emojis}
    for name, entries in lists.items():
        (folder / name).write_text("".join(f"{k}\t{v}\n" for k, v in entries.items()), "utf-8")
    rules = {
        "negators": original.NEGATE,
        "boosters": original.BOOSTER_DICT,
        "idioms": original.SPECIAL_CASES,
    }
    (folder / "rules.json").write_text(json.dumps(rules, indent=1) + "\n", "utf-8")


def pattern() -> Lexicon:
    read = Lexicon.read(str(files("textblob") / "en/en-sentiment.xml"))
    terms = dict(read.terms)
    for (_, polarity), faces in EMOTICONS.items():
        for face in sorted(faces):
            if [word.kind for word in words(face)] in (
                ["emoticon"],
                ["emoji"],
            ) and not face.isalpha():
                terms[face] = Term(polarity, ratings=(1.0,))
    return read.rebuilt(terms, read.rules)


if __name__ == "__main__":
    write_vader(MODELS / "vader")
    pattern().save(MODELS / "pattern")
