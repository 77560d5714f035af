"""Finds groups of nearly equal texts by MinHash."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .._core import Texts
from ..features import Extractor, FeatureSet

_HASHES, _BANDS = 16, 4
_LEAST_AGREEING = 11
_FEWEST_FEATURES = 11  # six words; many people write "thanks a lot"
SMALLEST_GROUP = 3
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 30, 1 << 31, _HASHES, np.uint32) * 2 + 1


@cache
def _extractor() -> Extractor:
    return Extractor(FeatureSet(2**24, (1, 2)))


def signatures(texts: Texts) -> NDArray[np.uint16]:
    """A row for each text; all 0 for one that is too short to judge."""
    matrix = _extractor().matrix(texts)
    sizes, buckets = np.diff(matrix.indptr), matrix.indices.astype(np.uint32)
    marks = np.zeros((len(texts), _HASHES), np.uint16)
    for column, multiplier in enumerate(_MULTIPLIERS if len(buckets) else ()):
        least = np.minimum.reduceat(buckets * multiplier, matrix.indptr[:-1][sizes > 0])
        marks[sizes > 0, column] = (least ^ least >> 16).astype(np.uint16) | 1
    marks[sizes < _FEWEST_FEATURES] = 0
    return marks


def find_groups(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows that belong to a group, and each one's group."""
    marks = np.fromfile(path, np.uint16).reshape(-1, _HASHES)
    groups = np.arange(len(marks), dtype=np.int32)
    for band in range(_BANDS):
        keys = marks.view(np.uint64)[:, band]
        order = np.argsort(keys, kind="stable").astype(np.int32)
        pairs = []
        for first in range(0, len(order), 1 << 18):
            run = order[first : first + (1 << 18) + 1]
            near = np.stack([run[:-1], run[1:]])[
                :, (np.diff(keys[run]) == 0) & (keys[run[1:]] != 0)
            ]
            linked = groups[
                near[:, (marks[near[0]] == marks[near[1]]).sum(axis=1) >= _LEAST_AGREEING]
            ]
            pairs.append(linked[:, linked[0] != linked[1]])
        del order
        links = np.concatenate(pairs, axis=1)
        del pairs
        graph = coo_matrix((np.ones(links.shape[1], bool), tuple(links)), shape=(len(marks),) * 2)
        groups = connected_components(graph, directed=False)[1][groups]
    rows = np.flatnonzero((np.bincount(groups) >= SMALLEST_GROUP)[groups]).astype(np.int32)
    return rows, groups[rows]
