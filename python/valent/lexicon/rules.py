"""Methods and languages, as data for the one scope engine. docs/lexicon.md explains each rule."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..manifest import read_manifest
from ..sources import BUNDLED
from .terms import Term, Terms, read_terms

Rules = dict[str, Any]
LANGUAGES = ("en", "de", "es", "fr", "ru")

_NO_EFFECT: Rules = {
    "negation": "scale",
    "negation_shift": 0,
    "negated_positive": 1,
    "negated_negative": 1,
    "negation_reach": 10,
    "additive": False,
    "negative_weight": 1,
    "damps_repeats": False,
    "names": 1,
    "capitals": 1,
    "elongation": 1,
    "exclamation": 1,
    "question": 1,
    "before_contrast": 1,
    "after_contrast": 1,
    "concession": 1,
    "irrealis": 1,
    "pooling": "mean",
    "softness": 0,
    "neutral_below": 0,
    "neutral_above": 0,
    "literal": False,
}
METHODS: dict[str, Rules] = {
    "valent": _NO_EFFECT
    | {
        "negation": "soft_shift",
        "negation_shift": 3.4,
        "negative_weight": 1.2,
        "names": 0.4,
        "capitals": 1.3,
        "elongation": 1.15,
        "exclamation": 1.15,
        "question": 0.6,
        "before_contrast": 0.4,
        "after_contrast": 1.3,
        "concession": 0.3,
        "irrealis": 0.2,
        "pooling": "damped",
        "softness": 15,
        "neutral_below": -0.08,
        "neutral_above": 0.08,
    },
    # Taboada et al. 2011. Its shift is 4 on a scale of 5.
    "socal": _NO_EFFECT
    | {
        "negation": "shift",
        "negation_shift": 3.2,
        "negation_reach": 5,
        "negative_weight": 1.5,
        "damps_repeats": True,
        "capitals": 2,
        "exclamation": 2,
        "question": 0,
        "after_contrast": 2,
        "concession": 0.5,
        "irrealis": 0,
        "softness": 15,
    },
    # Thelwall et al. 2010 and 2012. A factor of 1.25 is one step of strength.
    "sentistrength": _NO_EFFECT
    | {
        "negated_positive": -0.5,
        "negated_negative": 0,
        "negation_reach": 3,
        "additive": True,
        "elongation": 1.25,
        "exclamation": 1.25,
        "pooling": "strongest",
    },
    "pattern": _NO_EFFECT
    | {"negated_positive": -0.5, "negated_negative": -0.5, "exclamation": 1.25, "literal": True},
}
ENGLISH: Rules = {"negation_lookback": 0, "elision": False, "stemmer": None}


def method_rules(method: str) -> Rules:
    if method not in METHODS:
        raise InputError(f"no method {method!r}; the methods are {', '.join(METHODS)}")
    return METHODS[method]


def language_rules(language: str) -> tuple[Rules, Terms]:
    """Its settings and its function words."""
    if language not in LANGUAGES:
        raise InputError(f"no rules for {language!r}; the languages are {', '.join(LANGUAGES)}")
    if language == "en":
        bundled = read_terms(BUNDLED / "lexicon", read_manifest(BUNDLED / "lexicon")["terms"])
        return ENGLISH, {
            text: Term(role=term.role, factor=term.factor)
            for text, term in bundled.items()
            if term.role
        }
    import tomllib

    data = tomllib.loads((Path(__file__).parent / f"languages/{language}.toml").read_text("utf-8"))
    return ENGLISH | data["rules"], function_words(data)


def function_words(data: dict[str, Any]) -> Terms:
    """From the tables `roles` and `modifiers` of a language's file."""
    return {
        text: Term(role=role) for role, texts in data["roles"].items() for text in listed(texts)
    } | {
        text: Term(role="modifier", factor=float(factor))
        for factor, texts in data["modifiers"].items()
        for text in listed(texts)
    }


def listed(texts: str) -> list[str]:
    return [" ".join(text.split()) for text in texts.split(",")]


def stemmer_of(rules: Rules) -> Any:
    if not rules["stemmer"]:
        return None
    import Stemmer

    if rules["stemmer"] not in Stemmer.algorithms():
        raise InputError(f"Snowball has no stemmer {rules['stemmer']!r}")
    return Stemmer.Stemmer(rules["stemmer"], 0).stemWord
