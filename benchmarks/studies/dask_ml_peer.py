"""Time logistic regression on a Dask array beside dask-ml, on the same two worker processes.

    pip install dask-ml
    python -m benchmarks.studies.dask_ml_peer [SOLVER ...]

The array is on the workers before either clock starts. dask-ml's `tol` is tightened, and the count
of iterations raised, until its objective is within 1e-6 of the optimum or a fit takes too long.
"""

import sys
import time
import warnings

import dask.array as da
import numpy as np
from dask_ml import linear_model
from distributed import Client, wait

import lasso
from benchmarks.linear.checks import Answer, Goal, excess
from benchmarks.linear.contest import ACCURACY
from benchmarks.linear.workloads import Workload, covtype

TOO_LONG = 5.0  # seconds


def timed(model, arrays, data, goal):
    start = time.perf_counter()
    model.fit(*arrays)
    seconds = time.perf_counter() - start
    intercept = np.ravel(model.intercept_ if goal.intercept else 0.0)
    return seconds, excess(data, Answer(goal, np.atleast_2d(model.coef_), intercept))


def peer(solver, arrays, data, goal):
    best = np.inf, np.inf
    for tol, max_iter in ((1e-4, 25), (1e-6, 100), (1e-8, 400), (1e-10, 1600)):
        model = linear_model.LogisticRegression(
            solver=solver, tol=tol, max_iter=max_iter, fit_intercept=goal.intercept
        )
        seconds, error = timed(model, arrays, data, goal)
        if error > 0.9 * best[1]:  # it gets no nearer: its "newton" leaves the penalty out
            break
        best = seconds, error
        if error <= ACCURACY or seconds > TOO_LONG:
            break
    return best


def main(solvers):
    warnings.simplefilter("ignore")
    raw = covtype(1, n=400_000)
    # Scaled, as dask-ml's solvers need. They also penalise an intercept, so there is none.
    data, goal = Workload(raw.X / np.sqrt((raw.X**2).mean(axis=0)), raw.y), Goal(intercept=False)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        arrays = client.persist([da.from_array(a, len(a) // 2) for a in (data.X, data.y)])
        wait(arrays)
        model = lasso.LogisticRegression(fit_intercept=False)
        ours, error = min(timed(model, arrays, data, goal) for _ in range(4))
        print("| Who | Seconds | Error | Ratio |\n" + "|---" * 4 + "|")
        print(f"| skelmine | {ours:.3f} | {error:.0e} | |", flush=True)
        for solver in solvers:
            seconds, error = peer(solver, arrays, data, goal)
            ratio = f"{'over ' * (not error <= ACCURACY)}{seconds / ours:.1f}"
            print(f"| dask-ml, {solver} | {seconds:.2f} | {error:.0e} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["lbfgs", "newton", "admm"])
