"""Class probabilities from a tree, for blocks of rows in parallel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.classifying import classify
from c45.kernels.counts import TIE
from c45.kernels.table import Floats
from c45.program.sort import read_only
from c45.tree import LEAF, Tree

_ROWS_IN_CACHE = 1 << 13
_LEAST_ROWS_ON_THREADS = 1 << 13
_LEAST_ROWS_ON_DASK = 1 << 18

_Rows = tuple[list[NDArray[Any]], int]


def class_probabilities(
    tree: Tree, columns: Sequence[NDArray[Any]], n_levels: Sequence[int | None], n_rows: int
) -> Floats:
    """An array of shape (rows, classes). Columns are as `c45.learn.learn` takes them."""
    tests = tree.attribute != LEAF
    used, places = np.unique(tree.attribute[tests], return_inverse=True)
    attribute = tree.attribute.copy()
    attribute[tests] = places
    numeric = np.array([n_levels[a] is None for a in used], np.bool_)
    arrays: Sequence[Any] = tree._replace(attribute=attribute)
    model = Tree(*map(read_only, arrays)), read_only(numeric)

    runtime = skel.current()
    least = _LEAST_ROWS_ON_DASK if runtime.remote else _LEAST_ROWS_ON_THREADS
    step = max(least, -(-n_rows // (4 * runtime.workers)))
    if n_rows <= step:
        return _classify(([columns[a] for a in used], n_rows), model)
    blocks = (
        ([columns[a][start : start + step] for a in used], min(step, n_rows - start))
        for start in range(0, n_rows, step)
    )
    classify_all = skel.farm(_classify, batch=1, using={"model": skel.share(model)})
    return np.concatenate(classify_all.run(blocks))


def first_maximum(probabilities: Floats) -> NDArray[np.intp]:
    """Each row's first class that ties with its most probable one."""
    by_class = probabilities.T
    best = by_class[0].copy()
    for column in by_class[1:]:  # numpy reduces a short last axis slowly
        np.maximum(best, column, out=best)
    return (probabilities >= best[:, None] - TIE).argmax(axis=1)


def _classify(rows: _Rows, model: tuple[Tree, NDArray[np.bool_]]) -> Floats:
    (columns, n_rows), (tree, numeric) = rows, model
    probabilities = np.zeros((n_rows, tree.counts.shape[1]))
    stack = np.empty(len(tree.cases), np.int32), np.empty(len(tree.cases))
    for start in range(0, n_rows, _ROWS_IN_CACHE):
        span = slice(start, min(start + _ROWS_IN_CACHE, n_rows))
        values = np.empty((len(columns), span.stop - start))
        for row, column in zip(values, columns, strict=True):
            row[:] = column[span]
        classify(tree, numeric, values, *stack, probabilities[span])
    return probabilities
