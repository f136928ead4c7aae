"""One lasso by three schemes, and PageRank as an operator of your own."""

import numpy as np
from scipy import sparse

from lasso import fixedpoint as fp

rng = np.random.default_rng(0)
A = sparse.random_array((600, 200), density=0.05, rng=rng, data_sampler=rng.standard_normal)
b = A @ np.repeat([1.0, 0.0], [10, 190]) + 0.1 * rng.standard_normal(600)
f, g = fp.LeastSquares(A, b), fp.L1(3.0)

for scheme in fp.forward_backward, fp.douglas_rachford, fp.consensus_admm:
    result = fp.solve(scheme(f, g), mode="async")
    print(f"{scheme.__name__}: keeps {np.flatnonzero(result.x).tolist()}; {result.message}")


class PageRank(fp.Operator):
    """`Tx = 0.85 Px + 0.15 / m`, a hundred pages at a time."""

    def __init__(self, links):
        super().__init__(len(links), block_size=100)
        self.follow = links / links.sum(axis=0)

    def block(self, k, x, cache):
        return 0.85 * self.follow[self.span(k)] @ x + 0.15 / self.size


ranks = fp.solve(PageRank(rng.random((500, 500)) < 0.1), mode="async", staleness=2).x
print(f"page {ranks.argmax()} ranks first, and the ranks add up to {ranks.sum():.6f}")
