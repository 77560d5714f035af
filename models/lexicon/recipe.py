"""Rebuilds terms.tsv from VADER's list (pip install vaderSentiment==3.3.2) and edits.toml."""

import json
import re
import tomllib
from importlib.resources import files
from pathlib import Path

from valent.features import words

HERE = Path(__file__).parent
EMOJI_VALENCES = {"0": -2.8, "1": -1.9, "3": 1.9, "4": 2.8}


def listed(text: str) -> list[str]:
    return [" ".join(term.split()) for term in text.split(",")]


def vader_terms() -> dict[str, float]:
    """Its words, and those emoticons that our tokenizer reads as one. Short slang is left out."""
    terms = {}
    for line in (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines():
        term, valence = line.split("\t")[:2]
        tokens = words(term)
        if re.fullmatch(r"[a-z][a-z' -]+[a-z]|ok|xd", term):
            terms[term] = float(valence)
        elif (
            len(tokens) == 1
            and tokens[0].kind == "emoticon"
            and tokens[0].end - tokens[0].start == len(term)
        ):
            terms.setdefault(tokens[0].form, float(valence))
            if term == tokens[0].form:
                terms[term] = float(valence)
    return terms


def main() -> None:
    edits = tomllib.loads((HERE / "edits.toml").read_text("utf-8"))
    valences = vader_terms()
    for term in listed(edits["remove"]):
        valences.pop(term, None)
    for line in (HERE.parent / "model_labelled/emoji.tsv").read_text("utf-8").splitlines():
        grade, emoji = line.split("\t")
        if grade in EMOJI_VALENCES:
            valences[emoji] = EMOJI_VALENCES[grade]
    for valence, terms in (edits["valences"] | edits["unmet"]).items():
        valences |= dict.fromkeys(listed(terms), float(valence))
    roles = {term: [role] for role, terms in edits["roles"].items() for term in listed(terms)}
    roles |= {term: ["irrealis"] for terms in edits["unmet"].values() for term in listed(terms)}
    roles |= {
        term: ["modifier", factor]
        for factor, terms in edits["modifiers"].items()
        for term in listed(terms)
    }

    lines = [
        "\t".join([term, f"{valences.get(term, 0):g}", *roles.get(term, [])]) + "\n"
        for term in sorted(valences | roles)
    ]
    (HERE / "terms.tsv").write_text("".join(lines), "utf-8")
    manifest = json.loads((HERE / "manifest.json").read_text("utf-8")) | {"terms": len(lines)}
    (HERE / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
