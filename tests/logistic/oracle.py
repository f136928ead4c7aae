"""Test problems, and the objective and its optimality conditions in plain NumPy."""

import numpy as np
from scipy import sparse, special


def problem(n=200, p=12, k=2, *, seed=0, density=None, rho=0.3):
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - rho) * rng.standard_normal((n, p)) + np.sqrt(rho) * rng.standard_normal((n, 1))
    X = (X + rng.uniform(-1, 1, p)) * (rng.random((n, p)) < (density or 1))
    scores = X[:, :6] @ rng.standard_normal((min(p, 6), k))
    y = (0.7 * (scores - scores.mean(axis=0)) + rng.gumbel(size=(n, k))).argmax(axis=1)
    y[:k] = range(k)
    return X if density is None else sparse.csr_array(X), y


def loss_and_gradient(model, X, y, weights=None):
    """The summed log-loss, and its derivatives by the coefficients and by the intercepts."""
    weights = np.ones(len(y)) if weights is None else weights
    scores = X @ model.coef_.T + model.intercept_
    truth = np.asarray(y)[:, None] == model.classes_[-scores.shape[1] :]
    if scores.shape[1] > 1 and model.multi_class == "multinomial":
        logs = special.log_softmax(scores, axis=1)
        losses, errors = -logs * truth, np.exp(logs) - truth
    else:
        losses, errors = np.logaddexp(0, scores) - truth * scores, special.expit(scores) - truth
    errors = weights[:, None] * errors
    return (weights @ losses).sum(), (X.T @ errors).T, errors.sum(axis=0)


def _groups(model):
    labels = np.arange(model.coef_.shape[1]) if model.groups is None else np.asarray(model.groups)
    return [labels == label for label in np.unique(labels)]


def objective(model, X, y, weights=None):
    w, ratio = model.coef_, model.l1_ratio
    norm = sum(np.sqrt(g.sum()) * np.linalg.norm(w[:, g], axis=1).sum() for g in _groups(model))
    loss = loss_and_gradient(model, X, y, weights)[0]
    return model.C * loss + ratio * norm + (1 - ratio) / 2 * (w**2).sum()


def violation(model, X, y, weights=None):
    """How far a proximal gradient step moves the answer, as a share of C times the rows."""
    _, gradient, by_intercept = loss_and_gradient(model, X, y, weights)
    w, groups = model.coef_, _groups(model)
    worst = model.fit_intercept * model.C * np.abs(by_intercept).max()
    for g, share in zip(groups, model.penalty_weights or [1] * len(groups), strict=True):
        ahead = w[:, g] - model.C * gradient[:, g] - share * (1 - model.l1_ratio) * w[:, g]
        ahead = np.maximum(ahead, 0) if model.positive else ahead
        size = np.linalg.norm(ahead, axis=1, keepdims=True) + 1e-300
        kept = np.maximum(size - share * model.l1_ratio * np.sqrt(g.sum()), 0) / size
        worst = max(worst, np.abs(kept * ahead - w[:, g]).max())
    return worst / (model.C * len(y))
