"""The peers' entrants, each at the settings that suit it best.

This runs in the peers' environment. For each line of input, which names a contest and a seed, it
prints the seconds of the peers that reached the accuracy.
"""

import json
import math
import os
import sys
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.linear.checks import Answer, Fit
from benchmarks.linear.rows import CONTESTS
from benchmarks.race import CORES

NAMES = {
    "celer_cv": "celer",
    "lars": "scikit-learn, LARS",
    "liblinear": "LIBLINEAR",
    "sklearn": "scikit-learn",
    "sklearn_cv": "scikit-learn",
    "sklearn_gram": "scikit-learn, Gram",
    "sklearn_logistic": "scikit-learn, {solver}",
}
SLOW = 3.0  # seconds, beyond which one thread is not tried after two


def _fitted(model, data, alpha=None):
    model.fit(data.X, data.y, *[data.weights] * (data.weights is not None))
    return [Fit(model.alpha_ if alpha is None else alpha, model.coef_, float(model.intercept_))]


def _in_doubles(data):
    """In float32, scikit-learn and skglm never reach the accuracy."""
    return replace(data, X=data.X.astype(float, copy=False))


def skglm(data, alphas, tol, threads, **settings):
    import skglm

    data = _in_doubles(data)
    settings |= {"alpha": alphas[0], "tol": tol, "max_iter": 1000}
    if data.l1_ratio < 1:
        return _fitted(skglm.ElasticNet(l1_ratio=data.l1_ratio, **settings), data, alphas[0])
    if data.groups is None:
        return _fitted(skglm.Lasso(**settings), data, alphas[0])
    sizes = np.bincount(data.groups)
    model = skglm.GroupLasso(sizes.tolist(), weights=np.sqrt(sizes), **settings)
    return _fitted(model, data, alphas[0])


def celer(data, alphas, tol, threads, **settings):
    import celer

    return _fitted(celer.Lasso(alphas[0], tol=tol, max_iter=1000, **settings), data, alphas[0])


def adelie(data, alphas, tol, threads):
    import adelie

    if sparse.issparse(data.X):
        X = adelie.matrix.sparse(data.X.tocsc(), n_threads=threads)
    else:
        X = np.asfortranarray(data.X)
    starts = None if data.groups is None else np.unique(data.groups, return_index=True)[1]
    state = adelie.grpnet(
        X,
        adelie.glm.gaussian(data.y, weights=data.weights),
        groups=starts,
        lmda_path=alphas,
        tol=tol,
        max_iters=10**7,
        n_threads=threads,
        early_exit=False,
        progress_bar=False,
    )
    return list(map(Fit, alphas, state.betas.toarray(), state.intercepts))


def sklearn(data, alphas, tol, threads, **settings):
    from sklearn.linear_model import ElasticNet

    settings |= {"l1_ratio": data.l1_ratio, "tol": tol, "max_iter": 10**5, "copy_X": False}
    return _fitted(ElasticNet(alphas[0], **settings), _in_doubles(data), alphas[0])


sklearn_gram = partial(sklearn, precompute=True)


def lars(data, alphas, threads):
    from sklearn.linear_model import lars_path

    means, offset, (n, p) = data.X.mean(axis=0), data.y.mean(), data.X.shape
    knots, _, coefs = lars_path(
        np.subtract(data.X, means, out=data.X),
        data.y - offset,
        Gram="auto" if n > p else None,
        copy_X=False,
        alpha_min=alphas[-1],
        method="lasso",
        max_iter=100_000,
    )
    place = np.interp(-alphas, -knots, np.arange(knots.size))
    before = np.minimum(place.astype(int), knots.size - 2)
    coefs = coefs[:, before] * (before + 1 - place) + coefs[:, before + 1] * (place - before)
    return list(map(Fit, alphas, coefs.T, offset - means @ coefs))


def sklearn_cv(data, alphas, tol, threads):
    from sklearn.linear_model import LassoCV

    with threadpool_limits(1):  # the folds take the threads
        return _fitted(LassoCV(alphas=alphas, cv=5, tol=tol, max_iter=10**5, n_jobs=threads), data)


def celer_cv(data, alphas, tol, threads):
    """What celer's LassoCV does: that class does not work with this scikit-learn."""
    from celer import celer_path
    from joblib import Parallel, delayed
    from sklearn.model_selection import KFold

    def errors(train, test):
        X, y = data.X[train], data.y[train]
        means = np.asarray(X.mean(axis=0)).ravel()
        centring = {"X_offset": means, "X_scale": np.ones_like(means)}
        X, centring = (X, centring) if sparse.issparse(X) else (np.asfortranarray(X - means), {})
        coefs = celer_path(
            X, y - y.mean(), "lasso", alphas=alphas, tol=tol, max_iter=1000, prune=True, **centring
        )[1]
        predicted = data.X[test] @ coefs + (y.mean() - means @ coefs)
        return np.mean((predicted - data.y[test, None]) ** 2, axis=0)

    folds = Parallel(threads, prefer="threads")(delayed(errors)(*f) for f in KFold(5).split(data.y))
    return celer(data, [alphas[np.mean(folds, axis=0).argmin()]], tol / 30, threads)


def sklearn_logistic(data, goal, tol, threads, **settings):
    from sklearn.linear_model import LogisticRegression

    settings = {"tol": tol, "max_iter": 1000, "fit_intercept": goal.intercept} | settings
    model = LogisticRegression(**settings).fit(data.X, data.y)
    return Answer(goal, model.coef_, model.intercept_)


def liblinear(data, goal, tol, threads, dual=False):
    """The multicore build. It takes only sparse input quickly, so conversion is part of it."""
    from liblinear import liblinearutil

    flags = f"-q -s {7 if dual else 6 if goal.l1 else 0} -e {tol}"
    flags += " -B 1 -R" * goal.intercept + f" -m {threads}" * (threads > 1 and not dual)
    model = liblinearutil.train(data.y.astype(float), sparse.csr_matrix(data.X), flags)
    labels = model.get_labels()
    shape = model.get_nr_feature() + goal.intercept, len(labels) if len(labels) > 2 else 1
    w = np.ctypeslib.as_array(model.w, shape).T
    w = w[np.argsort(labels)] if len(labels) > 2 else w * (2 * labels[0] - 1)
    return Answer(goal, w[:, : data.X.shape[1]], w[:, -1] * goal.intercept)


def seconds_of_peers(name, seed):
    contest, found = CONTESTS[name], {}
    data = contest.data(seed)
    for entrant in contest.peers:
        peer = NAMES.get(entrant.function, entrant.function).format(**entrant.settings or {})
        for threads in (CORES, 1):
            function = partial(globals()[entrant.function], threads=threads)
            to_beat = min(found.values(), default=math.inf)
            with threadpool_limits(threads):
                seconds = contest.seconds(function, entrant, data, to_beat)
            if seconds < found.get(peer, math.inf):
                found[peer] = seconds
            if SLOW < seconds < math.inf:
                break
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # some peers print from compiled code
    for line in sys.stdin:
        print(json.dumps(seconds_of_peers(*json.loads(line))), file=answers, flush=True)
