"""Rebuilds models/linear from models/transformer. The transformer's answers are kept in --work.

python -m models.recipes.linear --data DIR --work DIR
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, diags
from scipy.special import log_softmax

from valent.features import FeatureSet, hash_texts
from valent.lexicon import LexiconFiles
from valent.linear import LinearModel
from valent.manifest import read_manifest
from valent.sources import BUNDLED
from valent.tokenizer import read_spec

from . import transfer
from .command import best_temperature, install, read_arguments
from .corpora import LABELS, Corpora, Row, sample

FEATURES = FeatureSet(2**20, ngrams=(1, 2), char_ngrams=None, negation=True, lexicon=True)
LEXICON = LexiconFiles.read(BUNDLED / "lexicon", read_manifest(BUNDLED / "lexicon"))
TRANSFORMER = Path(__file__).parent.parent / "transformer"
_PENALTY = 0.3
_ITERATIONS = 120


def training_rows(corpora: Corpora, work: Path) -> list[Row]:
    rows = transfer.social(corpora) + transfer.prose(corpora)
    # Single words carry the transformer's vocabulary over to domains that no corpus covers.
    words = [
        word
        for word in read_spec(TRANSFORMER)["model"]["vocab"]
        if word.isalpha() and word.isascii()
    ]
    words += [line.partition("\t")[0] for line in LEXICON.terms.splitlines()]
    texts = (
        words
        + transfer.sentences(corpora, "imdb/train", 90_000)
        + transfer.sentences(corpora, "amazon_instruments/all", 45_000)
    )
    known = {row.text for row in rows}
    rows += transfer.unlabelled(
        text for text in texts if text not in known and corpora.may_train_on(text)
    )
    answers = transfer.answers(TRANSFORMER, [row.text for row in rows], work / "transformer")
    reviews = [Row(row.text, row.target, 0.5) for row in sample(transfer.reviews(corpora), 8_000)]
    return transfer.taught(rows, answers, gold_share=0.3) + transfer.composed(corpora, 0) + reviews


def fit(rows: list[Row], penalty: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """Multinomial logistic regression on soft targets, which scikit-learn's does not take."""
    counts = hash_texts([row.text for row in rows], **FEATURES._asdict())
    matrix = csr_matrix(diags(1 / np.sqrt(np.maximum(counts.sum(axis=1).A1, 1))) @ counts)
    used = np.flatnonzero(matrix.getnnz(axis=0) > 1)
    matrix = matrix[:, used]
    # Searching in steps that suit each feature's frequency converges several times sooner.
    steps = (1 / np.sqrt(0.15 * matrix.power(2).sum(axis=0).A1 + penalty))[:, None]
    shares = np.array([[row.weight] for row in rows], np.float32)
    targets = np.array([row.target for row in rows], np.float32) * shares
    bias_step = 1 / np.sqrt(0.15 * len(rows))

    def unpack(point: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        table = point.reshape(-1, len(LABELS))
        return table[:-1] * steps, table[-1] * bias_step

    def loss(point: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        weights, bias = unpack(point)
        logs = log_softmax(matrix @ weights.astype(np.float32) + bias, axis=1)
        errors = (np.exp(logs) * shares - targets).astype(np.float32)
        slopes = np.vstack(
            [
                (matrix.T @ errors + penalty * weights) * steps,
                errors.sum(axis=0, dtype=float) * bias_step,
            ]
        )
        return penalty / 2 * np.square(weights).sum() - (targets * logs).sum(), slopes.ravel()

    start = np.zeros((len(used) + 1) * len(LABELS))
    found, bias = unpack(
        minimize(
            loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS, "maxcor": 5}
        ).x
    )
    weights = np.zeros((FEATURES.n_features, len(LABELS)))
    weights[used] = found
    return weights, bias


def as_model(weights: NDArray[Any], bias: NDArray[Any]) -> LinearModel:
    scale = float(np.abs(weights).max() / 32767)
    table = np.rint(weights / scale).astype(np.int16)
    return LinearModel(FEATURES, LEXICON, table, scale, bias.tolist(), LABELS, threads=1)


def main() -> None:
    corpora, work = read_arguments(__doc__)
    weights, bias = fit(training_rows(corpora, work), _PENALTY)
    temperature = best_temperature(as_model(weights, bias), corpora)
    as_model(weights / temperature, bias / temperature).save(work / "linear")
    install(work / "linear", "linear")


if __name__ == "__main__":
    main()
