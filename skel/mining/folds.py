"""Folds for cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skel.tables import DataError
from skel.tables.problems import counted


def folds(
    n_rows: int, n_folds: int, *, classes: NDArray[Any] | None = None, seed: int | None = None
) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Return the training rows and the test rows of each fold, both in rising order.

    With `classes`, each class is spread evenly over the folds. With a `seed`, rows are shuffled
    first. Without one, the folds are those of scikit-learn's `KFold` or `StratifiedKFold`.

    >>> [test.tolist() for _, test in folds(5, 2)]
    [[0, 1, 2], [3, 4]]
    """
    if n_folds < 2:
        raise DataError(f"cross-validation needs at least 2 folds, not {n_folds}")
    if n_folds > n_rows:
        raise DataError(f"cannot make {n_folds} folds of {counted(n_rows, 'sample')}")
    order = np.arange(n_rows) if seed is None else np.random.default_rng(seed).permutation(n_rows)
    dealt = np.arange(n_rows) % n_folds
    if classes is None:
        dealt.sort()
    elif seed is None:
        _, firsts, codes = np.unique(classes, return_index=True, return_inverse=True)
        order = np.argsort(firsts[codes], kind="stable")
        dealt = dealt[np.lexsort((dealt, firsts[codes[order]]))]
    else:
        order = order[np.argsort(classes[order], kind="stable")]
    fold_of = np.empty(n_rows, np.intp)
    fold_of[order] = dealt
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(n_folds)]
