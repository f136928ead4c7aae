"""From scores to classes, probabilities and measures of fit. None of this needs numba.

Two classes have one score for each row, the log-odds of the second; more have one for each class.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso.arrays import Floats, Indices
from lasso.options import Options
from skel.mining.metrics import area_under_roc
from skel.tables import DataError


def likeliest(scores: Floats) -> Indices:
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def log_probabilities(scores: Floats, multi_class: str) -> Floats:
    """A row for each row and a column for each class, finite however large the scores."""
    if scores.ndim == 1:
        return np.minimum(np.stack([-scores, scores], axis=1), 0) - _tail(scores)[:, None]
    scores = _behind_the_best(scores, multi_class)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def probabilities(scores: Floats, multi_class: str) -> Floats:
    """The exponentials of `log_probabilities`, in half the time."""
    if scores.ndim == 1:
        chances = np.empty((scores.size, 2))
        with np.errstate(over="ignore", divide="ignore"):
            odds = np.exp(scores)
            chances[:, 0], chances[:, 1] = 1 / (1 + odds), 1 / (1 + 1 / odds)
        return chances
    chances = _behind_the_best(scores, multi_class)
    np.exp(chances, out=chances)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def log_loss(codes: NDArray[Any], weights: Floats, scores: Floats, multi_class: str) -> float:
    """The mean, under weights that add up to 1, as are the other measures."""
    if scores.ndim == 1:
        return float(weights @ (np.maximum((1 - 2 * codes) * scores, 0) + _tail(scores)))
    return -float(weights @ log_probabilities(scores, multi_class)[np.arange(codes.size), codes])


def accuracy(codes: NDArray[Any], weights: Floats, scores: Floats, multi_class: str) -> float:
    return float(weights @ (likeliest(scores) == codes))


def auc(codes: NDArray[Any], weights: Floats, scores: Floats, multi_class: str) -> float:
    """With more than two classes, the mean of each against the rest. NaN if only one occurs."""
    if scores.ndim == 1:
        return area_under_roc(codes == 1, scores, weights)
    logs, present = log_probabilities(scores, multi_class), np.bincount(codes, weights).nonzero()[0]
    return float(np.mean([area_under_roc(codes == k, logs[:, k], weights) for k in present]))


# By scikit-learn's name for a score: the measure, and the sign that makes it an error.
MEASURES = {"neg_log_loss": (log_loss, 1), "accuracy": (accuracy, -1), "roc_auc": (auc, -1)}


def class_errors(codes: NDArray[Any], weights: Floats, scores: Floats, options: Options) -> Floats:
    """Minus scikit-learn's score, for each fit along the second axis of `scores`."""
    measure, sign = MEASURES[options.scoring]
    fits = np.ascontiguousarray(scores.swapaxes(0, 1))
    errors = sign * np.array([measure(codes, weights, fit, options.multi_class) for fit in fits])
    if np.isnan(errors).any():
        raise DataError("a fold's test rows are all of one class and have no AUC; use fewer folds")
    return errors


def _behind_the_best(scores: Floats, multi_class: str) -> Floats:
    """A copy that lies by columns, where sums and maxima over a few classes are quick."""
    scores = np.minimum(scores, 0) - _tail(scores) if multi_class == "ovr" else scores
    scores = np.array(scores, order="F" if scores.shape[1] < 30 else "C")
    scores -= scores.max(axis=1, keepdims=True)
    return scores


def _tail(scores: Floats) -> Floats:
    return np.log1p(np.exp(-np.abs(scores)))
