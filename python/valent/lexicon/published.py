"""The formats of published lexicons that are no plain tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import copysign, prod
from statistics import fmean
from xml.parsers import expat

from .terms import Term, number, rated
from .word_list import Source, WordList

_MOST_SPELLINGS = 2000  # of one SO-CAL pattern
_SOCAL_MACROS = {
    "per": "me|you|him|her|it|us|them",
    "pro": "me|you|him|her|it|us|them",
    "pos": "my|your|his|her|its|our|their",
    "det": "a|an|the|this|that",
}
# What the tags of SO-CAL's patterns most often stand for, since terms are matched untagged.
_SOCAL_TAGS = {"PRP": "per", "PRP$": "pos", "DT": "det"}


def _value_pairs(source: Source) -> Iterator[tuple[str, float]]:
    """A term and a number, with tabs or spaces between them. A comment may follow."""
    for line in source.lines():
        if not (
            match := re.match(r"\s*(\S[^\t]*?)\s*\t\s*(\S+)|\s*(.+?) +([-+]?[\d.]+)(\s|$)", line)
        ):
            raise ValueError("expected a term and a number")
        if match[1] and re.search(r" [-+]?[\d.]+$", match[1]) and not match[2][-1].isdigit():
            text, value = match[1].rsplit(None, 1)
            yield text, number(value)
        else:
            yield match[1] or match[3], number(match[2] or match[4])


def sentistrength_terms(source: Source, found: WordList) -> None:
    """A strength of 1 means none, and an emoticon's 1 is a strength of 2."""
    found.method, found.scale = "sentistrength", 4
    emoticons = "emoticon" in source.path.stem.lower()
    for text, strength in _value_pairs(source):
        steps = copysign(max(abs(strength) - 1, 0), strength)
        found.add(text, Term(strength) if emoticons else rated(text, steps))


def sentistrength_boosters(source: Source, found: WordList) -> None:
    found.method = "sentistrength"
    for text, steps in _value_pairs(source):
        found.add(text, Term(role="modifier", factor=1 + steps / 4))


def sentistrength_negators(source: Source, found: WordList) -> None:
    found.method = "sentistrength"
    for line in source.lines():
        found.add(line.strip().split("\t")[0], Term(role="negator"))


def socal_terms(source: Source, found: WordList) -> None:
    found.method, found.scale = "socal", 5
    kind = source.path.stem.lower().partition("_")[0]
    for text, value in _value_pairs(source):
        for spelling, is_listed in _socal_spellings(text, kind):
            if is_listed or spelling not in found.terms:
                found.add(spelling, Term(value))


def socal_intensifiers(source: Source, found: WordList) -> None:
    found.method, found.scale = "socal", 5
    for text, share in _value_pairs(source):
        for spelling, _ in _socal_spellings(text, "int"):
            found.add(spelling, Term(role="modifier", factor=1 + share))


def _socal_spellings(pattern: str, kind: str) -> Iterator[tuple[str, bool]]:
    """Each phrase that a pattern stands for, and whether its head is as listed or inflected."""
    parts = re.findall(r"\[[^]]*\][?*+]?|[^_]+", pattern)
    choices = [
        _socal_choices(part, kind if part[0] == "(" or len(parts) == 1 else "") for part in parts
    ]
    if prod(map(len, choices)) > _MOST_SPELLINGS:
        raise ValueError(f"it stands for more than {_MOST_SPELLINGS} phrases")
    for words in product(*choices):
        if phrase := " ".join(word for word, _ in words if word):
            yield phrase, all(is_listed for _, is_listed in words)


def _socal_choices(part: str, kind: str) -> list[tuple[str, bool]]:
    optional = bool(re.search(r"[])][?*]$|[?*]#$|^[A-Z$]+[?*]$", part))
    words = []
    for choice in re.sub(r"^[(\[]+|[])]+[?*+]?$", "", part).split("|"):
        is_tag = bool(re.fullmatch(r"[A-Z$]{2,}[?*+]?", choice))
        if is_tag or re.fullmatch("#.+#", choice):
            name = choice.strip("#?*+")
            words += _SOCAL_MACROS.get(_SOCAL_TAGS.get(name, name.lower()), "").split("|")
        else:
            words.append(choice.replace("_", " "))
    inflected = [form for word in words if word.isalpha() for form in _inflections(word, kind)]
    return [(word, True) for word in dict.fromkeys(words + [""] * optional)] + [
        (f, False) for f in inflected
    ]


def _inflections(word: str, kind: str) -> list[str]:
    """The regular ones: SO-CAL lists lemmas, and stems the text."""
    stem = re.sub(r"(?<=[^aeiou])y$", "i", word).removesuffix("e")
    doubled = [word + word[-1]] * bool(re.search(r"(^|[^aeiou])[aeiou][bdgmnprt]$", word))
    plural = stem + "es" if re.search(r"([^aeiou]y|[sxze]|[cs]h)$", word) else word + "s"
    endings = {"verb": ("ed",), "adj": ("er", "est")}.get(kind, ())
    forms = [each + ending for each in (stem, *doubled) for ending in endings]
    gerunds = [each + "ing" for each in (word.removesuffix("e"), *doubled)]
    return forms + [plural] * (kind in ("noun", "verb")) + gerunds * (kind == "verb")


def _add_means(found: WordList, values: dict[str, list[float]]) -> None:
    for text, each in values.items():
        found.add(text, Term(round(fmean(each), 4)))


def mpqa(source: Source, found: WordList) -> None:
    found.scale = 4
    values = defaultdict(list)
    for line in source.lines():
        fields = dict(part.split("=", 1) for part in line.split() if "=" in part)
        polarity = fields.get("priorpolarity") or fields["polarity"]
        sign = ("pos" in polarity) - ("neg" in polarity)
        values[fields["word1"]].append(sign * (3.0 if fields["type"].startswith("strong") else 1.5))
    _add_means(found, values)


def sentiwordnet(source: Source, found: WordList) -> None:
    """A word's nth sense weighs 1/n."""
    found.scale = 1
    senses = defaultdict(list)
    for line in source.lines("#"):
        cells = line.split("\t")
        if cells[0] or cells[1]:  # the published file ends with a row of empty cells
            value = number(cells[2]) - number(cells[3])
            for text, _, rank in (term.rpartition("#") for term in cells[4].split()):
                senses[text.replace("_", " ")].append((value, 1 / max(int(rank), 1)))
    for text, each in senses.items():
        if mean := round(fmean(*zip(*each, strict=True)), 4):
            found.add(text, Term(mean))


def rusentilex(source: Source, found: WordList) -> None:
    found.scale, found.language = 4, "ru"
    signs = {"positive": 2.0, "negative": -2.0, "neutral": 0.0, "positive/negative": 0.0}
    values = defaultdict(list)
    for line in source.lines("!"):
        cells = [cell.strip() for cell in line.split(",", 5)]
        values[cells[0]].append(signs[cells[3]])
    _add_means(found, values)


def pattern(source: Source, found: WordList) -> None:
    """Senses are averaged within each part of speech, and then across them."""
    found.method, found.scale = "pattern", 1
    found.dimensions = ("subjectivity",)
    senses: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    parser = expat.ParserCreate()

    def element(name: str, fields: dict[str, str]) -> None:
        source.line = parser.CurrentLineNumber
        if name == "word":
            usual = {"polarity": "0", "subjectivity": "0", "intensity": "1"}
            senses[fields["form"]][fields.get("pos", "")].append(
                [number(fields.get(k, v)) for k, v in usual.items()]
            )

    def mean(rows: list[list[float]]) -> list[float]:
        return [fmean(column) for column in zip(*rows, strict=True)]

    parser.StartElementHandler = element
    try:
        parser.Parse(source.text, True)
    except expat.ExpatError as error:
        source.line = error.lineno
        raise ValueError(expat.ErrorString(error.code)) from None
    words = {
        form: (mean([mean(s) for s in parts.values()]), "RB" in parts)
        for form, parts in senses.items()
    }
    for form, parts in senses.items():
        if "JJ" in parts:  # each adjective lends its values to its adverb
            words[re.sub("le$", "", re.sub("y$", "i", form)) + "ly"] = mean(parts["JJ"]), True
    for form, ((polarity, subjectivity, intensity), modifies) in words.items():
        if not re.search("[ ']", form):  # Pattern splits a text at these before it looks
            found.add(form, Term(polarity, "modifier" * modifies, intensity, None, (subjectivity,)))
    for negator in ("no", "not", "never"):
        found.add(negator, Term(role="negator"))
