"""Coordinate updates on two cores: python -m benchmarks.studies.fixed_points [TABLE ...]

The tables are sweeps, threads, stalls, staleness and estimators. `staleness` also draws the plot
of docs/fixed-points.md. Every gap is computed here, from the answer alone.
"""

import argparse
import copy
import functools
import time
import warnings

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import skel
from benchmarks import ROOT
from benchmarks.timing import once
from lasso import fixedpoint as fp
from lasso.fixedpoint.operators import Pace
from lasso.fixedpoint.schemes.descent import ForwardBackward

GAP = 1e-6
PLOT = ROOT / "docs" / "staleness.png"


class SparseLasso:
    """Random columns of `per_column` entries, at a share of the alpha that leaves only zeros."""

    def __init__(self, n, m, per_column, share, seed=0):
        rng = np.random.default_rng(seed)
        starts = np.arange(m + 1) * per_column
        entries = rng.standard_normal(starts[-1]), rng.integers(n, size=starts[-1]), starts
        self.A = sparse.csc_array(entries, shape=(n, m))
        self.A.sum_duplicates()
        truth = rng.standard_normal(m) * (rng.random(m) < 0.05 * min(n, m) / m)
        self.b = self.A @ truth + 0.1 * rng.standard_normal(n)
        self.alpha = share * np.abs(self.b @ self.A).max()
        self.name = f"{n:,} x {m:,}, {self.A.nnz:,} entries, alpha {share:g}"

    def operator(self):
        return fp.forward_backward(fp.LeastSquares(self.A, self.b), fp.L1(self.alpha))

    def gap(self, x):
        errors = self.b - self.A @ x
        dual = errors / max(1, np.abs(errors @ self.A).max() / self.alpha)
        primal = errors @ errors / 2 + self.alpha * np.abs(x).sum()
        return (primal - dual @ self.b + dual @ dual / 2) / (self.b @ self.b / 2)


def best_of(repeats, work):
    return min(once(work) for _ in range(repeats))


def time_to_gap(problem, make_operator, repeats=7, **options):
    """Give the best time of `solve`, and its sweeps, at a tol that just reaches the gap."""

    def run(tol):
        operator = make_operator()
        started = time.perf_counter()
        result = fp.solve(operator, tol=tol, **options)
        return time.perf_counter() - started, result.sweeps, problem.gap(result.x)

    # Near the end, the gap is proportional to the residual.
    trial = fp.solve(make_operator(), tol=1e-5, **options)
    for tol in trial.residual * GAP / problem.gap(trial.x) / 1.5 ** np.arange(1, 12):
        runs = sorted(run(tol) for _ in range(repeats))
        if max(gap for *_, gap in runs) <= GAP:
            return runs[0][:2]
    raise RuntimeError("no tolerance reached the gap")


def sweeps():
    """A sweep in which every coordinate moves, against one full update by NumPy or SciPy."""
    rng = np.random.default_rng(0)
    matrices = {
        "dense 4,000 x 2,000": np.asfortranarray(rng.standard_normal((4000, 2000))),
        "sparse 50,000 x 100,000": SparseLasso(50_000, 100_000, 50, 1).A,
    }
    print("| operator | matrix | sweep, ms | full update, ms | ratio |\n|---|---|---|---|---|")
    for shape, A in matrices.items():
        (n, m), weak = A.shape, fp.L1(1e-9)
        b = rng.standard_normal(n)
        squares = fp.LeastSquares(A, b)
        cases = {
            "least squares, L1": (squares, weak),
            "least squares, groups": (squares, fp.GroupL1(1e-9, [5] * (m // 5))),
            "least squares, box": (squares, fp.Box(-9, 9)),
            "logistic, L1": (fp.Logistic(A, b > 0), weak),
            "squared hinge, L1": (fp.SquaredHinge(A, b > 0), weak),
        }
        if not sparse.issparse(A):
            cases["Gram matrix, L1"] = squares.gram(), weak
        for name, (f, g) in cases.items():
            sweep, full = _sweep_and_update(f, g, 0.01 * rng.standard_normal(m))
            print(
                f"| {name} | {shape} | {1e3 * sweep:.1f} | {1e3 * full:.1f} | {sweep / full:.2f} |"
            )


def _sweep_and_update(f, g, x):
    operator, g = fp.forward_backward(f, g), g.sized(x.size)
    blocks, cache, steps = np.arange(operator.n_blocks), operator.cache(x), np.ones(g.weights.size)
    sweep = best_of(9, lambda: operator.sweep(blocks, x.copy(), cache.copy(), Pace()))
    return sweep, best_of(9, lambda: g.prox(x - f.gradient(x), steps))


def threads():
    """Asynchronous updates on two threads against serial ones."""
    print("| sparse lasso | serial, s (sweeps) | async, s (sweeps) | speed-up |\n|---|---|---|---|")
    for problem in (
        SparseLasso(10_000, 100_000, 100, 0.1),
        SparseLasso(20_000, 200_000, 40, 0.05),
        SparseLasso(50_000, 100_000, 100, 0.01),
        SparseLasso(200_000, 500_000, 20, 0.02),
        SparseLasso(5_000, 20_000, 25, 0.02),
    ):
        fresh = functools.partial(copy.copy, problem.operator())
        with skel.threads(2):
            runs = [time_to_gap(problem, fresh, 5, mode=mode) for mode in ("serial", "async")]
        print(_row(problem.name, runs), f"{runs[0][0] / runs[1][0]:.2f} |")


def _row(name, runs):
    return f"| {name} | " + " | ".join(f"{time:.3f} ({count})" for time, count in runs) + " |"


class Stalling:
    """Mixed into an operator: in each round one of two workers then sleeps for twice as long."""

    def stall(self, blocks, started):
        worker = int(blocks[0] > 0)
        self.rounds[worker] += 1
        if self.victims[self.rounds[worker] % self.victims.size] == worker:
            time.sleep(2 * (time.thread_time() - started))

    def sweep(self, blocks, *rest):
        started = time.thread_time()
        super().sweep(blocks, *rest)
        self.stall(blocks, started)

    def jacobi(self, blocks, *rest):
        started = time.thread_time()
        super().jacobi(blocks, *rest)
        self.stall(blocks, started)


class StallingDescent(Stalling, ForwardBackward):
    pass


_stall_seeds = np.random.default_rng(0)


def stalling(operator):
    twin = object.__new__(StallingDescent)
    vars(twin).update(vars(operator), rounds=[0, 0], victims=_stall_seeds.integers(2, size=1000))
    return twin


def stalls():
    """Jacobi also needs more sweeps, so the last column shows the cost of waiting alone."""
    print("| sparse lasso | sync, s (sweeps) | staleness 0 | async | vs sync | vs 0 | per sweep |")
    print("|---|---|---|---|---|---|---|")
    modes = {"mode": "sync"}, {"mode": "async", "staleness": 0}, {"mode": "async"}
    for problem in SparseLasso(50_000, 50_000, 60, 0.01), SparseLasso(20_000, 50_000, 40, 0.05):
        fresh = functools.partial(stalling, problem.operator())
        with skel.threads(2):
            runs = [time_to_gap(problem, fresh, 3, **mode) for mode in modes]
        ratios = " | ".join(f"{time / runs[2][0]:.2f}" for time, _ in runs[:2])
        print(
            _row(problem.name, runs),
            ratios,
            f"| {runs[1][0] / runs[1][1] / runs[2][0] * runs[2][1]:.2f} |",
        )


def staleness():
    """Two Dask processes, of which one stalls in each round."""
    problem, runs = SparseLasso(10_000, 100_000, 100, 0.02), {}
    print("| staleness | s to the gap | sweeps | mean delay, rounds | largest lag |")
    print("|---|---|---|---|---|")
    with skel.processes(2):
        for bound in (8, 0, 2, 8, None):  # the first run only warms the workers up
            runs[bound] = trail, result = _trail(problem, bound)
            elapsed, count = _crossing(trail)
            delay = np.average(list(result.delays), weights=list(result.delays.values()))
            runs[bound] += (f"{elapsed:.2f} | {count:.0f} | {delay:.2f}",)
    runs = {bound: runs[bound] for bound in (0, 2, 8, None)}
    for bound, (_, result, figures) in runs.items():
        print(f"| {bound} | {figures} | {max(result.lags)} |")
    _plot(runs)


def _trail(problem, bound):
    seen = []
    options = {"mode": "async", "staleness": bound, "tol": 1e-7, "check_every": 16}
    result = fp.solve(stalling(problem.operator()), **options, callback=lambda *at: seen.append(at))
    return [(check, problem.gap(x)) for x, check in seen], result


def _crossing(trail):
    """Give the seconds and the sweeps at which the gap is reached, between two checks."""
    digits = [-np.log(gap) for _, gap in trail]
    marks = [check.seconds for check, _ in trail], [check.sweeps for check, _ in trail]
    return [np.interp(-np.log(GAP), digits, mark, right=np.nan) for mark in marks]


def _plot(runs):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.4, 3.1), layout="constrained")
    left, right = figure.subplots(1, 2)
    for place, (bound, (trail, result, _)) in enumerate(runs.items()):
        label = "unbounded" if bound is None else f"staleness {bound}"
        left.semilogy(
            *zip(*((check.seconds, gap) for check, gap in trail), strict=True), ".-", label=label
        )
        delays, counts = np.array(sorted(result.delays.items())).T
        right.bar(delays + 0.2 * place - 0.3, counts / counts.sum(), 0.2)
    left.set(xlabel="seconds", ylabel="relative duality gap")
    right.set(xlabel="delay: rounds of the other agent not seen", ylabel="share of rounds")
    right.xaxis.get_major_locator().set_params(integer=True)
    left.legend(frameon=False)
    figure.savefig(PLOT, dpi=100)


def estimators():
    """`solver="async"` beside the default solver and scikit-learn, each to the gap or beyond."""
    from sklearn.linear_model import Lasso as Peer

    from lasso import Lasso

    print("| sparse lasso | async, s | auto, s | scikit-learn, s | largest gap |")
    print("|---|---|---|---|---|")
    for problem in SparseLasso(20_000, 200_000, 40, 0.05), SparseLasso(50_000, 100_000, 100, 0.01):
        A, b, alpha = problem.A, problem.b, problem.alpha / problem.b.size
        A.indices, A.indptr = A.indices.astype(np.int32), A.indptr.astype(np.int32)
        models = [Lasso(alpha, fit_intercept=False, solver=name) for name in ("async", "auto")]
        models.append(Peer(alpha, fit_intercept=False, tol=GAP / 2))
        with skel.threads(2):
            times = [best_of(3, functools.partial(model.fit, A, b)) for model in models]
        worst = max(problem.gap(model.coef_) for model in models)
        print(
            f"| {problem.name} |", " | ".join(f"{time:.3f}" for time in times), f"| {worst:.1e} |"
        )


TABLES = {table.__name__: table for table in (sweeps, threads, stalls, staleness, estimators)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    warnings.simplefilter("error", fp.NotConverged)
    with threadpool_limits(1):
        for name in parser.parse_args().tables or TABLES:
            print(f"\n{TABLES[name].__doc__}\n")
            TABLES[name]()
