"""Rebuilds models/linear from models/transformer and models/lexicon. It resumes from --work.

python -m models.recipes.linear --data DIR --work DIR
"""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from valent.features import Extractor, FeatureSet
from valent.labels import Labels
from valent.linear import LinearModel
from valent.sources import BUNDLED
from valent.texts import as_texts, thread_count
from valent.tokenizer import read_spec
from valent.training.calibration import best_temperature
from valent.training.linear import LinearFit
from valent.training.targets import Rows

from . import transfer
from .command import install, read_arguments
from .corpora import LABELS, Corpora, Row, sample
from .people import swapped

FEATURES = FeatureSet(negation=True, lexicon=True)
_FRAMES = (
    "not {}",
    "It wasn't {}.",
    "Ours was not {} at all",
    "The place was not {}.",
    "It is {}.",
    "We were {}",
)


def training_rows(corpora: Corpora, terms: list[str], work: Path) -> list[Row]:
    rows = transfer.social(corpora) + transfer.prose(corpora)
    # Single words carry the transformer's vocabulary over to domains that no corpus covers.
    words = [
        w
        for w in read_spec(BUNDLED / "transformer")["model"]["vocab"]
        if w.isalpha() and w.isascii()
    ]
    texts = words + terms + transfer.sentences(corpora, "imdb/train", 70_000)
    texts += transfer.sentences(corpora, "amazon_instruments/all", 35_000)
    known = {row.text for row in rows}
    more = transfer.unlabelled(
        text for text in texts if text not in known and corpora.may_train_on(text)
    )
    reviews = [Row(row.text, row.target, 0.5) for row in sample(transfer.reviews(corpora), 8_000)]
    taught = transfer.from_transformer(rows, work / "corpora") + transfer.from_transformer(
        more, work / "more"
    )
    # The corpora negate few complaints, so "not awful" would stay a complaint.
    opinions = [term for term in terms if term.isalpha()]
    framed = transfer.unlabelled(
        frame.format(term) for frame in _FRAMES for term in opinions[len(frame) % 2 :: 2]
    )
    taught += [replace(row, weight=4) for row in transfer.from_transformer(framed, work / "framed")]
    return taught + transfer.composed(corpora, 0) + transfer.composed(corpora, 1) + reviews


def without_names(rows: list[Row], terms: list[str]) -> list[Row]:
    """A name must get no weight of its own, so all become one word."""
    sentences = [row.text for row in rows if " " in row.text]
    within = Counter(
        word.lower() for text in sentences for word in re.findall(r"(?<=[a-z,] )[A-Za-z]+", text)
    )
    named = Counter(
        word.lower() for text in sentences for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text)
    )
    names = {
        word for word, uses in named.items() if 2 * uses > within[word] and len(word) > 2
    } - set(terms)

    def masked(text: str) -> str:
        return re.sub(
            r"[A-Za-z]+", lambda word: "xname" if word[0].lower() in names else word[0], text
        )

    # A word of the vocabulary that no sentence holds is most often a name, unless it is polar.
    kept = (
        r for r in rows if not r.text.isalpha() or r.text.lower() in within or r.target[1] < 0.3
    )
    return [replace(row, text=masked(row.text)) for row in kept]


def build(corpora: Corpora, rows: list[Row], extractor: Extractor) -> LinearModel:
    # A text and its twin of the other gender share one weight, so that neither word can matter.
    pairs = ({row.text, swapped(row.text)} for row in rows)
    twins = [
        (text, row, row.weight / len(pair))
        for row, pair in zip(rows, pairs, strict=True)
        for text in sorted(pair)
    ]
    texts, origins, weights = zip(*twins, strict=True)
    fit = LinearFit(
        "logistic", extractor, Labels(LABELS), thread_count(None), 3.3, False, None, iterations=120
    )
    table, bias = fit(
        Rows(as_texts(texts), np.array([row.target for row in origins], np.float32)),
        np.array(weights),
    )
    dev = [row for each in corpora.dev().values() for row in each[:1000]]
    logits = np.log(fit.model(table, bias).score([row.text for row in dev]).probs)
    temperature = best_temperature(logits, np.eye(len(LABELS))[[row.label for row in dev]])
    model = fit.model(table / temperature, bias / temperature)
    model.scripts = ["Latin"]
    return model


def main() -> None:
    corpora, work = read_arguments(__doc__)
    extractor = Extractor(FEATURES)
    terms = list(extractor.lexicon or ())
    rows = without_names(training_rows(corpora, terms, work), terms)
    build(corpora, rows, extractor).save(work / "linear")
    install(work / "linear", "linear")


if __name__ == "__main__":
    main()
