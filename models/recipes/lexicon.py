"""Rebuilds models/lexicon from VADER's list (vaderSentiment 3.3.2), edits.toml and the corpora.

python -m models.recipes.lexicon --data DIR --work DIR
"""

import re
import tomllib
from dataclasses import replace
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

import valent
from valent import Lexicon
from valent.features import words
from valent.lexicon.rules import ENGLISH, METHODS, function_words, listed
from valent.lexicon.terms import Term, Terms
from valent.texts import as_texts

from . import transfer
from .command import install, read_arguments
from .corpora import MODEL_LABELLED, Row
from .people import GENDERED, common_words

FOLDER = Path(__file__).parent.parent / "lexicon"
EMOJI_VALENCES = {"0": -2.8, "1": -1.9, "3": 1.9, "4": 2.8}
RULES = METHODS["valent"] | ENGLISH
_FEWEST_USES, _FEWEST_NEGATED = 6, 25
_CLEAR_ALONE = 0.55  # the transformer's score for a word by itself, before it is tried as a term
_FAINTEST = 0.7
_BAND, _SHARPNESS = 1.3, 0.7  # of the ordinal model that the raw score is fitted by
_STIFFNESS = 1.0  # how firmly a valence is held to where it started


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


def written_terms(edits: dict[str, Any]) -> Terms:
    valences = vader_terms()
    for term in listed(edits["remove"]):
        valences.pop(term, None)
    for line in (MODEL_LABELLED / "emoji.tsv").read_text("utf-8").splitlines():
        grade, emoji = line.split("\t")
        if grade in EMOJI_VALENCES:
            valences[emoji] = EMOJI_VALENCES[grade]
    for each in edits["products"]:
        pairs = product(listed(each["first"]), listed(each["second"]))
        valences |= {each.get("joint", " ").join(pair).lower(): each["valence"] for pair in pairs}
    for valence, terms in (edits["valences"] | edits["unmet"]).items():
        valences |= dict.fromkeys(listed(terms), float(valence))
    roles = function_words(edits) | {
        t: Term(role="irrealis") for each in edits["unmet"].values() for t in listed(each)
    }
    return {
        text: roles.get(text, Term())._replace(valence=valences.get(text, 0))
        for text in sorted(valences | roles)
    }


def candidates(rows: list[Row], known: set[str]) -> Terms:
    """Words of the corpora that the transformer finds polar by themselves and in a plain frame."""
    common = common_words([row.text for row in rows], _FEWEST_USES)
    new = [word for word in common if word.isalpha() and len(word) > 3 and word not in known]
    alone, framed = (
        valent.score([frame.format(word) for word in new]).score
        for frame in ("{}", "The {} one was there.")
    )
    clear = (np.abs(alone) > _CLEAR_ALONE) & (framed * np.sign(alone) > 0.15)
    return {
        word: Term(float(1.8 * score))
        for word, score, keep in zip(new, alone, clear, strict=True)
        if keep
    }


def refitted(terms: Terms, start: Terms, rows: list[Row]) -> Terms:
    """Valences under which the engine's raw score best predicts the rows' labels."""
    lexicon = Lexicon(terms, RULES)
    values, slots, offsets = lexicon.scorer.find_opinions(
        as_texts([row.text for row in rows]), lexicon.threads
    )
    sizes, index = np.diff(offsets), slots // 2
    shares = np.repeat(2 / (sizes + 1), sizes)
    current = np.array([term.valence for term in terms.values()])
    # A plain use scales with the valence. A negated one has a value of its own, if it is common.
    uses = np.bincount(slots, minlength=2 * len(terms))
    is_free = np.stack([current != 0, uses[1::2] >= _FEWEST_NEGATED], axis=1).ravel()
    factors = np.where(slots % 2, 1.0, values / np.where(current[index] == 0, 1, current[index]))
    matrix = csr_matrix((factors * shares * is_free[slots], slots, offsets), (len(rows), len(uses)))
    fixed = np.bincount(
        np.repeat(np.arange(len(rows)), sizes), values * shares * ~is_free[slots], len(rows)
    )
    prior = np.bincount(slots, values, len(uses)) / np.maximum(uses, 1)
    prior[::2] = [start[text].valence for text in terms]
    wanted, weights = np.array([row.target for row in rows]), np.array([row.weight for row in rows])
    stiffness = _STIFFNESS * (1 + np.sqrt(uses) / 2)  # a common word's company is not its meaning

    def loss(point: Any) -> tuple[float, Any]:
        raw = matrix @ point + fixed
        sides = _SHARPNESS * (raw - _BAND), _SHARPNESS * (-raw - _BAND)
        value = sum(
            weights @ (np.logaddexp(0, s) - wanted[:, c] * s)
            for s, c in zip(sides, (2, 0), strict=True)
        )
        slopes = (
            _SHARPNESS * weights * (expit(sides[0]) - wanted[:, 2] - expit(sides[1]) + wanted[:, 0])
        )
        pull = stiffness * (point - prior)
        return value + pull @ (point - prior) / 2, matrix.T @ slopes + pull

    found = (
        minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 100})
        .x.clip(-4, 4)
        .round(1)
    )
    fitted = {}
    for (text, term), valence, negated, has_own in zip(
        terms.items(), found[::2].tolist(), found[1::2].tolist(), is_free[1::2], strict=True
    ):
        if not term.valence or valence * np.sign(term.valence) >= _FAINTEST:
            # A negated use that keeps its sign mostly lay beyond the negator's real reach.
            has_own &= negated * valence < 0
            fitted[text] = term._replace(valence=valence, negated=negated if has_own else None)
        elif term.role or " " in text:
            fitted[text] = term._replace(valence=0, negated=None)
    return fitted


def build(rows: list[Row]) -> Lexicon:
    edits = tomllib.loads((FOLDER / "edits.toml").read_text("utf-8"))
    written = written_terms(edits)
    barred = {
        *written,
        *listed(edits["remove"]),
        *listed(edits["identities"]),
        *(w for pair in GENDERED for w in pair),
    }
    terms = start = written | candidates(rows, barred)
    for _ in range(3):  # a word that drops out changes its neighbours' weights
        terms = refitted(terms, start, rows)
    lexicon = Lexicon(dict(sorted(terms.items())), RULES)
    lexicon.scripts = ["Latin"]
    return lexicon


def main() -> None:
    corpora, work = read_arguments(__doc__)
    rows = transfer.from_transformer(
        transfer.social(corpora) + transfer.prose(corpora), work / "corpora"
    )
    build(rows + [replace(row, weight=8) for row in corpora.model_labelled()]).save(
        work / "lexicon"
    )
    install(work / "lexicon", "lexicon")


if __name__ == "__main__":
    main()
