"""How every recipe starts and ends."""

import argparse
import shutil
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from valent import Model

from .corpora import Corpora


def read_arguments(description: str | None) -> tuple[Corpora, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--work", type=Path, default=Path("build/recipes"), help="for checkpoints")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return Corpora(arguments.data), arguments.work


def best_temperature(model: Model, corpora: Corpora) -> float:
    """What to divide the logits by for the likeliest dev labels."""
    rows = [row for rows in corpora.dev().values() for row in rows[:1000]]
    logits = np.log(model.score([row.text for row in rows]).probs)
    chosen = np.arange(len(rows)), [row.label for row in rows]
    fitted = minimize_scalar(
        lambda t: -log_softmax(logits / t, axis=1)[chosen].mean(), bounds=(0.3, 3)
    )
    print(f"temperature {fitted.x:.3f}")
    return float(fitted.x)


def install(folder: Path, name: str) -> None:
    shutil.copytree(folder, Path(__file__).parent.parent / name, dirs_exist_ok=True)
