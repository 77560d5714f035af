"""Makes probabilities mean what they say."""

from typing import Any

from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax


def best_temperature(
    logits: NDArray[Any], wanted: NDArray[Any], multi_label: bool = False
) -> float:
    """What to divide the logits by for the likeliest labels. It changes no label."""
    # Platt's correction: a few rows that are all right do not prove certainty.
    doubt = 1 / (len(wanted) + 2)
    soft = wanted * (1 - doubt) + doubt / (2 if multi_label else wanted.shape[1])

    def loss(exponent: float) -> float:
        scaled = logits / 2**exponent
        if multi_label:
            logs = soft * log_expit(scaled) + (1 - soft) * log_expit(-scaled)
        else:
            logs = soft * log_softmax(scaled, axis=1)
        return float(exponent**2 / 2 - logs.sum())  # and a few rows cannot move it far

    return float(2 ** minimize_scalar(loss, bounds=(-5, 7), options={"xatol": 0.01}).x)
