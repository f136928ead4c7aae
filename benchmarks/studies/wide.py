"""The lasso on a matrix that is never whole: its column blocks are generated for every pass.

    python -m benchmarks.studies.wide --density 0.2    # 5,000 x 1,000,000: 12 GB as CSC
    python -m benchmarks.studies.wide --density 1      # 40 GB

The entries, the true coefficients and the noise are drawn as `workloads.sparse_regression` draws
them, but each block has a seed of its own. `--check` certifies the gap again, in plain numpy.
"""

from __future__ import annotations

import argparse
import itertools
import resource
import time
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

import lasso
import skel
from lasso.threads import single_threaded_blas

WIDTH = 500


@dataclass
class Generator:
    n: int
    density: float
    seed: int
    loads: itertools.count = field(default_factory=itertools.count)

    def __call__(self, k: int) -> np.ndarray | sparse.csc_array:
        next(self.loads)
        rng, n, size = np.random.default_rng([self.seed, k]), self.n, self.n * WIDTH
        if self.density == 1:  # every place is taken
            return rng.standard_normal((WIDTH, n)).T
        nnz = round(size * self.density)
        places = np.cumsum(rng.geometric(self.density, nnz + 10 * int(nnz**0.5))) - 1
        indptr = np.searchsorted(places, n * np.arange(WIDTH + 1)).astype(np.int32)
        rows = places[: indptr[-1]].astype(np.int32) % np.int32(n)
        return sparse.csc_array((rng.standard_normal(rows.size), rows, indptr), (n, WIDTH))


def over_blocks(work, p: int) -> list:
    return skel.farm(lambda k: work(k, slice(k * WIDTH, (k + 1) * WIDTH))).run(range(p // WIDTH))


def response(block: Generator, p: int) -> np.ndarray:
    """A linear signal on 1% of the columns, plus an offset and noise a third its size."""
    rng, w = np.random.default_rng([block.seed, p, 1]), np.zeros(p)
    w[rng.choice(p, p // 100, replace=False)] = rng.standard_normal(p // 100)
    signal = sum(over_blocks(lambda k, span: block(k) @ w[span], p))
    return signal + signal.std() * (1.0 + rng.standard_normal(signal.size) / 3)


def independent_gap(block: Generator, y, w, intercept: float, alpha: float) -> float:
    """The duality gap as a share of the objective at zero, in two more passes."""
    residual = y - intercept - sum(over_blocks(lambda k, span: block(k) @ w[span], w.size))
    centred, target, n = residual - residual.mean(), y - y.mean(), y.size
    strongest = max(over_blocks(lambda k, _: np.abs(centred @ block(k)).max(), w.size))
    dual = centred * min(1, n * alpha / strongest)
    primal = residual @ residual / 2 + n * alpha * np.abs(w).sum()
    return (primal - (target @ dual - dual @ dual / 2)) / (target @ target / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--columns", type=int, default=1_000_000, help=f"a multiple of {WIDTH}")
    parser.add_argument("--density", type=float, default=1.0)
    parser.add_argument("--memory", type=float, help="bytes of columns held between passes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    block, n_blocks = Generator(args.rows, args.density, args.seed), args.columns // WIDTH
    started = time.perf_counter()
    with single_threaded_blas():
        y = response(block, args.columns)
    print(f"made y in one pass of {time.perf_counter() - started:.1f} s", flush=True)

    X = lasso.ColumnBlocks(block, args.rows, [WIDTH] * n_blocks, args.memory)
    loads, started = next(block.loads), time.perf_counter()
    path = lasso.path(lasso.Lasso(tol=1e-6), X, y, alphas=2, eps=0.1)  # alpha_max, and a tenth
    seconds, passes = time.perf_counter() - started, (next(block.loads) - loads) / n_blocks
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{args.rows:,} x {args.columns:,} at density {args.density:g}: {seconds:.1f} s, "
        f"{passes:.2f} passes, gap {path.gaps[1]:.1e}, "
        f"{np.count_nonzero(path.coefs[1]):,} nonzeros, peak {peak:.1f} GB",
        flush=True,
    )
    if args.check:
        with single_threaded_blas():
            gap = independent_gap(block, y, path.coefs[1], path.intercepts[1], path.alphas[1])
        print(f"independent gap {gap:.1e}")


if __name__ == "__main__":
    main()
