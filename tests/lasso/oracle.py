"""Test problems, and a slow duality gap that shares no code with the solvers."""

from fractions import Fraction

import numpy as np
from scipy import optimize, sparse

import lasso


def problem(n=40, p=60, *, seed=0, density=None, rho=0.0):
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - rho) * rng.standard_normal((n, p)) + np.sqrt(rho) * rng.standard_normal((n, 1))
    X = (X + rng.uniform(-1, 1, p)) * (rng.random((n, p)) < (density or 1))
    used = min(p, 6)
    y = X[:, rng.choice(p, used, replace=False)] @ rng.uniform(0.5, 2, used) + 3
    return X if density is None else sparse.csc_array(X), y + 0.5 * rng.standard_normal(n)


def models(p, alpha=0.1, **settings):
    """One model with each penalty. The groups are unequal and interleaved."""
    groups = np.random.default_rng(1).integers(max(p // 4, 1), size=p)
    return {
        "lasso": lasso.Lasso(alpha, **settings),
        "elastic-net": lasso.ElasticNet(alpha, 0.6, **settings),
        "group": lasso.GroupLasso(alpha, groups=groups, **settings),
        "sparse-group": lasso.SparseGroupLasso(alpha, 0.4, groups=groups, **settings),
    }


def objective_and_gap(model, X, y, sample_weight=None):
    """The objective of a fitted model, and its gap as a share of the objective at w = 0."""
    X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)
    h = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    h, w = h / h.sum(), model.coef_
    residual = np.sqrt(h) * (y - X @ w - model.intercept_)
    if model.standardize:
        deviations = np.sqrt(h @ (X - h @ X) ** 2)
        X, w = X / deviations, w * deviations
    if model.fit_intercept:
        X, y = X - h @ X, y - h @ y
    X, y = np.sqrt(h)[:, None] * X, np.sqrt(h) * y
    members, l1, group, ridge = _terms(model, X.shape[1])
    # A ridge is the same as more rows.
    X, y = np.vstack([X, np.diag(np.sqrt(ridge))]), np.append(y, np.zeros_like(w))
    residual = np.append(residual, -np.sqrt(ridge) * w)
    objective = residual @ residual / 2 + sum(
        a * np.abs(w[m]).sum() + b * np.linalg.norm(w[m])
        for m, a, b in zip(members, l1, group, strict=True)
    )
    free = np.any([m for m, a, b in zip(members, l1, group, strict=True) if a + b == 0], axis=0)
    free = free & ((w > 0) | (not model.positive))
    dual = y - X @ w
    dual -= X[:, free] @ np.linalg.lstsq(X[:, free], dual)[0]
    pulls = np.maximum(X.T @ dual, 0) if model.positive else np.abs(X.T @ dual)
    norms = [_dual_norm(pulls[m], a, b) for m, a, b in zip(members, l1, group, strict=True)]
    dual /= max(1, *norms)
    return objective, (objective - (dual @ y - dual @ dual / 2)) / (y @ y / 2)


def gap(model, X, y, sample_weight=None):
    return objective_and_gap(model, X, y, sample_weight)[1]


def exact_excess(model, X, y):
    """How far a lasso without an intercept is above the optimum, in rational arithmetic.

    The optimum is sought among the model's own signs, and must meet the optimality conditions.
    """
    exact = np.vectorize(Fraction, otypes=[object])
    X, y, w, strength = exact(X), exact(y), exact(model.coef_), Fraction(model.alpha) * len(y)
    used, signs = X[:, model.coef_ != 0], np.sign(model.coef_[model.coef_ != 0]).astype(int)
    system = np.column_stack([used.T @ used, used.T @ y - strength * signs])
    for k in range(len(system)):
        pivot_row = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot_row)
        system[k] = pivot_row
    best = system[:, -1]
    assert (best * signs > 0).all()
    assert (abs(X.T @ (y - used @ best)) <= strength).all()

    def objective(residual, coef):
        return residual @ residual / 2 + strength * abs(coef).sum()

    return float((objective(y - X @ w, w) - objective(y - used @ best, best)) / (y @ y / 2))


def _terms(model, p):
    """Each group's mask, L1 weight and group weight, and each column's ridge."""
    labels = np.asarray(getattr(model, "groups", range(p)))
    members = [labels == label for label in np.unique(labels)]
    given = model.penalty_weights
    weights = model.alpha * (np.ones(len(members)) if given is None else np.asarray(given))
    if not hasattr(model, "groups"):
        ratio = getattr(model, "l1_ratio", 1.0)
        return members, ratio * weights, 0 * weights, (1 - ratio) * weights
    ratio = getattr(model, "l1_ratio", 0.0)
    return (
        members,
        ratio * weights,
        (1 - ratio) * weights * np.sqrt(np.sum(members, 1)),
        np.zeros(p),
    )


def _dual_norm(pulls, l1, group):
    if l1 + group == 0:
        return 0.0 if pulls.max() < 1e-9 else np.inf
    if group == 0 or not pulls.any():
        return pulls.max() / (l1 + group)

    def excess(t):
        return np.linalg.norm(np.maximum(pulls - t * l1, 0)) - t * group

    return optimize.brentq(excess, 0, 2 * np.linalg.norm(pulls) / group, xtol=1e-300)
