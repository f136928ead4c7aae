"""How good predictions are."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def confusion_matrix(
    actual: NDArray[Any],
    predicted: NDArray[Any],
    n_classes: int,
    weights: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Count cases by actual class (rows) and predicted class (columns).

    Cases whose actual class is -1, one that the model does not know, are left out.

    >>> confusion_matrix(np.array([0, 0, 1, -1]), np.array([0, 1, 1, 0]), 2).tolist()
    [[1, 1], [0, 1]]
    """
    cells = (actual.astype(np.intp) + 1) * n_classes + predicted
    counts = np.bincount(cells, weights, minlength=(n_classes + 1) * n_classes)
    return counts.reshape(n_classes + 1, n_classes)[1:]


def precision_and_recall(confusion: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return both by class; NaN for a class that is never predicted, or never occurs."""
    right = np.diag(confusion)
    with np.errstate(invalid="ignore"):
        return right / confusion.sum(axis=0), right / confusion.sum(axis=1)


def mean_squared_error(
    actual: NDArray[Any], predicted: NDArray[Any], weights: NDArray[Any] | None = None
) -> float:
    return float(np.average(np.subtract(actual, predicted, dtype=np.float64) ** 2, weights=weights))


def r_squared(
    actual: NDArray[Any], predicted: NDArray[Any], weights: NDArray[Any] | None = None
) -> float:
    """Return the share of variance explained; for a constant target, 1 if exact and else 0."""
    error = mean_squared_error(actual, predicted, weights)
    variance = mean_squared_error(actual, np.average(actual, weights=weights), weights)
    return 1 - error / variance if variance > 0 else float(error == 0)


def area_under_roc(
    positive: NDArray[np.bool_], scores: NDArray[Any], weights: NDArray[Any] | None = None
) -> float:
    """Return the chance that a positive case outscores another, a tie counting as half.

    It is NaN if either kind is absent.

    >>> area_under_roc(np.array([False, False, True, True]), np.array([1, 2, 2, 3]))
    0.875
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    counts = np.bincount(2 * ranks + positive, weights, minlength=2 * ranks.max() + 2)
    others, positives = counts.reshape(-1, 2).T
    pairs = float(others.sum()) * float(positives.sum())
    return float(positives @ (others.cumsum() - others / 2)) / pairs if pairs else np.nan
