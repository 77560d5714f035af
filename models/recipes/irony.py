"""Trains an irony model from your copy of SemEval-2018 task 3; its licence bars shipping one.

python -m models.recipes.irony FILE... -o DIR
"""

import argparse
from pathlib import Path

from valent import Model
from valent.files.formats import Reading
from valent.files.labelled import read_all, read_labelled
from valent.labels import label_names
from valent.training.train import train

BASE = "transformer"
_NAMES = {"0": "non_irony", "1": "irony"}  # as the task's own files number them


def build(files: list[str], base: str) -> Model:
    texts, labels = read_all(read_labelled(files, Reading(), None))
    named = [_NAMES.get(name or "", name) for name in label_names(labels)]
    # Irony is judged by its own class's F1, which on the dev split gains from leaning its way.
    weights = {"irony": 1.3}
    model = train(
        texts, named, "transformer", base=base, epochs=3, class_weight=weights, progress=True
    )
    model.task = "irony"
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="tables with a text and a label column")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--base", default=BASE, help="the encoder to fine-tune")
    arguments = parser.parse_args()
    build(arguments.files, arguments.base).save(arguments.output)
