"""Rebuilds models/tagger from UD English EWT.

python -m models.recipes.tagger --data DIR
"""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from valent import _core
from valent.tagger import TAGS, WEIGHTS
from valent.texts import as_texts

from .command import read_arguments

_DEGREES = {"JJR": "-CMP", "JJS": "-SUP", "RBR": "-CMP", "RBS": "-SUP"}


def tags_of(record: dict[str, Any]) -> list[str]:
    pairs = zip(record["tags"], record["xpos"], strict=True)
    return [tag + _DEGREES.get(fine, "") if tag in ("ADJ", "ADV") else tag for tag, fine in pairs]


def main() -> None:
    corpora, _ = read_arguments(__doc__)
    records = corpora.records("ud_ewt/train")
    words = as_texts(chain.from_iterable(record["tokens"] for record in records))
    offsets = np.cumsum([0, *(len(record["tokens"]) for record in records)])
    tags = np.array([TAGS.index(tag) for record in records for tag in tags_of(record)], np.uint8)
    buckets = _core.Tagger.features(words, offsets, tags).astype(np.int32)
    starts = np.arange(0, buckets.size + 1, buckets.shape[1])
    matrix = csr_matrix(
        (np.ones(buckets.size), buckets.ravel(), starts), (len(tags), _core.Tagger.buckets)
    )
    matrix.sum_duplicates()
    weights = (
        LinearSVC(C=0.05, multi_class="crammer_singer", fit_intercept=False, random_state=0)
        .fit(matrix, tags)
        .coef_.T
    )
    table = np.rint(weights * 127 / np.abs(weights).max()).astype(np.int8)
    np.savez_compressed(
        Path(__file__).parent.parent / "tagger" / WEIGHTS, weights=np.ascontiguousarray(table)
    )


if __name__ == "__main__":
    main()
