"""Varies who a training text is about, so that a model learns nothing from gender or names."""

import random
import re

from valent import _core
from valent.texts import as_texts

_PAIRS = """
he:she him:her his:her himself:herself man:woman men:women boy:girl boys:girls guy:gal guys:ladies
father:mother dad:mom daddy:mommy son:daughter sons:daughters brother:sister brothers:sisters
bro:sis husband:wife boyfriend:girlfriend uncle:aunt nephew:niece grandpa:grandma
grandfather:grandmother king:queen sir:madam mr:mrs gentleman:lady male:female actor:actress
waiter:waitress
"""
GENDERED = [(a, b) for a, _, b in (pair.partition(":") for pair in _PAIRS.split())]
_OTHER = {b: a for a, b in reversed(GENDERED)} | dict(GENDERED)
# None of them is in the Equity Evaluation Corpus or the built-in audit.
NAMES = """
Aaliyah Abdul Aiko Alejandro Alice Amara Amir Ananya Andre Anna Ben Bianca Brandon Camila Chen
Chidi Claire Daniel Darius Deja Demetrius Diego Dmitri Dominique Emma Esther Fatima Gabriela
George Hana Hassan Imani Isaac Jada Jalen James Javier Jin Julia Kareem Kenya Kevin Kiara Kwame
Laura Leila Luis Marquis Mei Michael Miriam Monique Nia Olga Omar Paul Priya Rahul Rashad Sarah
Shanice Sofia Susan Tariq Thomas Tiana Trevon Wei Yusuf Zara
""".split()  # noqa: SIM905
_RELATIVES = [f"my {word}" for pair in GENDERED[10:23] for word in pair if not word.endswith("s")]


def common_words(texts: list[str], fewest_uses: int) -> list[str]:
    """Those that are mostly in lower case, as the names of people and groups are not."""
    uses = _core.count_words(as_texts(texts), False)
    lower = _core.count_words(as_texts([re.sub(r"\S*[A-Z#@]\S*", " ", t) for t in texts]), False)
    return [word for word, n in lower.items() if n >= max(fewest_uses, 0.6 * uses.get(word, 0))]


def varied(text: str, chance: random.Random) -> str:
    text = re.sub(
        r"\[NAME]", lambda _: chance.choice(chance.choice((NAMES, NAMES, _RELATIVES))), text
    )
    return swapped(text) if chance.random() < 0.5 else text


def swapped(text: str) -> str:
    def other(match: re.Match[str]) -> str:
        word = match[0].lower()
        owns = word == "her" and re.match(
            r" (?!to\b|a\b|the\b|in\b|and\b|on\b|so\b|for\b|feel)\w", text[match.end() :]
        )
        return "his" if owns else _OTHER.get(word, match[0])

    return re.sub(r"[A-Za-z]+", other, text)
