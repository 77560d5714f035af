"""The linear methods. Each gives weights for the rows that the core scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack

from ..errors import InputError, import_extra
from ..features import Extractor
from ..labels import Labels
from ..linear import LinearModel
from .solver import Array, sigmoid_loss, softmax_loss, solve, squared_hinge_loss
from .targets import ClassWeight, Rows, row_weights

# How far each method's weights may stray; as scikit-learn's C.
USUAL_C = {"logistic": 2.0, "svm": 0.2, "nb": 1.0, "nbsvm": 4.0}
_NB_SHARE = 0.25  # of each nbsvm weight that comes from naive Bayes alone (Wang and Manning 2012)


@dataclass
class LinearFit:
    method: str
    extractor: Extractor
    labels: Labels
    threads: int
    c: float
    tfidf: bool = True
    class_weight: ClassWeight = "balanced"
    guide: LinearModel | None = None  # its logits are further features, whatever its labels
    start: LinearModel | None = None  # what is learned is added to it
    select: tuple[str, int] | None = None
    iterations: int = 60
    on_step: Callable[[], object] = lambda: None

    def __call__(self, rows: Rows, importance: Array | None = None) -> tuple[Array, Array]:
        full = self.scored_rows(rows)
        uses = np.bincount(full.indices, minlength=full.shape[1])
        # In a large corpus, features seen once are most of the work and little of the gain.
        used = np.flatnonzero(uses > (len(rows.wanted) > 20_000))
        if self.select:
            used = used[
                import_extra("valent.sklearn", "sklearn").best_columns(
                    full[:, used], rows.wanted, *self.select
                )
            ]
        matrix = full[:, used]
        weights = row_weights(rows.wanted, self.labels, self.class_weight)
        weights = (
            weights if importance is None else weights * importance[:, None].astype(np.float32)
        )
        table = np.zeros((full.shape[1], len(self.labels)), np.float32)
        if self.method == "nb":
            table[used], bias = self._naive_bayes(matrix, rows.wanted, weights)
            return (
                ((table + _table(self.start)) / 2, (bias + self.start.bias) / 2)
                if self.start
                else (table, bias)
            )

        spread = np.full((len(used), 1), np.sqrt(self.c))
        if self.method == "nbsvm":
            spread = spread * (ratios := _log_ratios(matrix, rows.wanted))
        elif (
            self.tfidf and not self.start
        ):  # scaling a column is the same as letting its weight stray further
            spread *= idf_of(uses[used], len(rows.wanted))[:, None] / 5
        if self.start:  # what it has already learned moves less than what is new to it
            spread = spread * np.where(self.start.weights[used].any(axis=1), 0.4, 1)[:, None]
        if self.guide:
            guide = _table(self.guide)
            matrix = hstack([matrix, csr_matrix(full @ guide)], format="csr")
            spread = np.vstack([spread, np.ones((guide.shape[1], spread.shape[1]))])
        offsets: Any = (
            full @ _table(self.start) + np.array(self.start.bias, np.float32)
            if self.start
            else None
        )
        likelihood = sigmoid_loss if self.labels.thresholds else softmax_loss
        loss = likelihood if self.method == "logistic" else squared_hinge_loss
        found, bias = solve(
            matrix, rows.wanted, weights, loss, spread, offsets, self.iterations, self.on_step
        )
        table[used] = found[: len(used)]
        if self.method == "nbsvm":
            usual = np.abs(table[used]).sum(axis=0) / np.maximum(np.abs(ratios).sum(axis=0), 1e-9)
            table[used] = (1 - _NB_SHARE) * table[used] + _NB_SHARE * usual * ratios
        if self.guide:
            table += guide @ found[len(used) :].astype(np.float32)
        return (table + _table(self.start), bias + self.start.bias) if self.start else (table, bias)

    def scored_rows(self, rows: Rows) -> csr_matrix:
        """Scaled as the core scales them."""
        matrix = self.extractor.matrix(rows.texts, threads=self.threads)
        if not matrix.nnz:
            raise InputError("the texts hold no words to learn from")
        totals = np.maximum(matrix @ np.ones(matrix.shape[1], np.float32), 1)
        matrix.data *= np.repeat(totals**-0.5, np.diff(matrix.indptr))
        return matrix

    def model(self, table: Array, bias: Array) -> LinearModel:
        return LinearModel.rounded(self.extractor, table, bias, self.labels, self.threads)

    def _naive_bayes(
        self, matrix: csr_matrix, wanted: Array, weights: Array
    ) -> tuple[Array, Array]:
        # The core divides the evidence by the root of a text's length, and the prior must match.
        root = np.sqrt(matrix.nnz / len(wanted))
        sizes, others = (weights * wanted).sum(axis=0) + 1, (weights * (1 - wanted)).sum(axis=0) + 1
        if self.labels.thresholds:
            return _log_ratios(matrix, wanted, 1 / self.c), np.log(sizes / others) / root
        logs = _log_shares(matrix.sign().T @ (wanted * weights) + 1 / self.c)
        return logs - logs.mean(axis=1, keepdims=True), np.log(sizes / sizes.sum()) / root


def idf_of(uses: Array, rows: int) -> Array:
    return np.asarray(np.log((1 + rows) / (1 + uses)) + 1)


def _table(model: LinearModel) -> Array:
    return model.weights * np.float32(model.scale)


def _log_shares(counts: Array) -> Array:
    return np.asarray(np.log(counts / counts.sum(axis=0)))


def _log_ratios(matrix: csr_matrix, wanted: Array, smoothing: float = 1.0) -> Array:
    """Of each feature's share in a class to its share in the others."""
    present = matrix.sign().T
    return np.asarray(
        _log_shares(present @ wanted + smoothing) - _log_shares(present @ (1 - wanted) + smoothing)
    )
