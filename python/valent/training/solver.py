"""Penalised linear fits by SciPy's L-BFGS.

scikit-learn's estimators take no soft targets and no model to start from, and its solvers need
several times as long on these features, so the losses are stated here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import issparse
from scipy.special import expit, log_expit

Array = NDArray[Any]
# From logits, targets and weights: the loss, and its slope by each logit.
Loss = Callable[[Array, Array, Array], tuple[float, Array]]


def softmax_loss(logits: Array, wanted: Array, weights: Array) -> tuple[float, Array]:
    by_class = np.ascontiguousarray(logits.T)  # NumPy is slow to reduce along a short axis
    by_class -= by_class.max(axis=0)
    logs = (by_class - np.log(np.exp(by_class).sum(axis=0))).T
    return -float((weights * wanted * logs).sum(dtype=float)), weights * (np.exp(logs) - wanted)


def sigmoid_loss(logits: Array, wanted: Array, weights: Array) -> tuple[float, Array]:
    logs = log_expit(logits) - (1 - wanted) * logits
    return -float((weights * logs).sum(dtype=float)), weights * (expit(logits) - wanted)


def squared_hinge_loss(logits: Array, wanted: Array, weights: Array) -> tuple[float, Array]:
    short, over = np.maximum(1 - logits, 0), np.maximum(1 + logits, 0)
    value = (weights * (wanted * short**2 + (1 - wanted) * over**2)).sum(dtype=float)
    return float(value), 2 * weights * ((1 - wanted) * over - wanted * short)


def solve(
    matrix: Any,
    wanted: Array,
    weights: Array,
    loss: Loss,
    spread: Array,
    offsets: Array | None = None,
    iterations: int = 60,
    on_step: Callable[[], object] = lambda: None,
) -> tuple[Array, Array]:
    """What minimises `loss(matrix @ w + bias + offsets) + sum((w / spread)**2) / 2`.

    `spread` has a row for each column of the matrix, and one column or one for each class.
    With `offsets` the bias stays 0, since a few new rows say little about the classes' shares.
    """
    curvature = 0.5 if loss is squared_hinge_loss else 0.15
    squares = np.asarray((matrix.power(2) if issparse(matrix) else matrix**2).sum(axis=0)).reshape(
        -1, 1
    )
    # Searching in steps that suit each feature's frequency converges several times sooner.
    shrink = (1 / np.sqrt(curvature * squares * spread**2 + 1)).astype(np.float32)
    steps, bias_step = (
        (shrink * spread).astype(np.float32),
        np.float32((curvature * len(wanted)) ** -0.5),
    )
    penalty = shrink**2
    bias_step, fixed = (bias_step, 0.0) if offsets is None else (np.float32(0), offsets)

    def objective(point: Array) -> tuple[float, Array]:
        table = point.reshape(-1, wanted.shape[1]).astype(np.float32)
        value, slopes = loss(
            matrix @ (table[:-1] * steps) + table[-1] * bias_step + fixed, wanted, weights
        )
        pulls = table[:-1] * penalty
        gradient = np.vstack([(matrix.T @ slopes) * steps + pulls, slopes.sum(axis=0) * bias_step])
        return value + float((pulls * table[:-1]).sum(dtype=float)) / 2, gradient.ravel().astype(
            float
        )

    start = np.zeros((matrix.shape[1] + 1) * wanted.shape[1])
    options = {"maxiter": iterations, "maxcor": 4, "ftol": 1e-4}
    found = minimize(
        objective, start, jac=True, method="L-BFGS-B", options=options, callback=lambda _: on_step()
    )
    table = found.x.reshape(-1, wanted.shape[1])
    return table[:-1] * steps, table[-1] * bias_step
