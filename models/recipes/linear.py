"""Rebuilds models/linear from models/transformer and models/lexicon. It resumes from --work.

python -m models.recipes.linear --data DIR --work DIR
"""

import random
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
from .people import swapped, varied

FEATURES = FeatureSet(negation=True, lexicon=True)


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
    return taught + transfer.composed(corpora, 0) + transfer.composed(corpora, 1) + reviews


def build(corpora: Corpora, rows: list[Row], extractor: Extractor) -> LinearModel:
    chance = random.Random(0)
    # A text and its twin of the other gender share one weight, so that neither word can matter.
    pairs = ({text, swapped(text)} for text in (varied(row.text, chance) for row in rows))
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
    build(corpora, training_rows(corpora, list(extractor.lexicon or ()), work), extractor).save(
        work / "linear"
    )
    install(work / "linear", "linear")


if __name__ == "__main__":
    main()
