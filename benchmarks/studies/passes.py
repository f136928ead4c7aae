"""Time one Hessian product of the text problem: fused, and as two separate products.

python -m benchmarks.studies.passes
"""

import timeit
from functools import partial

import numpy as np

import skel
from benchmarks.linear.workloads import text
from lasso.designs import correlate, join
from lasso.designs.tiles import multiply
from lasso.inputs.dataset import Dataset
from lasso.inputs.families import CLASSIFICATION
from lasso.logistic.objective import Hessian, Objective


def separately(objective, bends, direction):
    """The same blocks and threads, but `X d` is complete before `X'` begins."""
    forward, backward = (
        skel.pipe(skel.map(product, over=objective.tiles), skel.reduce(join))
        for product in (multiply, correlate)
    )
    return backward(bends * forward(direction).values)


def milliseconds(function):
    return 1e3 * min(timeit.repeat(function, number=1, repeat=40))


def main():
    data, fused = text(0), []
    print("| Threads | Fused, ms | Two products, ms | Two of SciPy's, ms |\n" + "|---" * 4 + "|")
    for threads in (1, 2):
        with skel.threads(threads):
            objective = Objective(Dataset.of(data.X, data.y, family=CLASSIFICATION), False, False)
            point = objective.at(objective.null_model[0])
            direction = np.random.default_rng(0).standard_normal(objective.shape)
            vectors = np.concatenate(point.bends).ravel(), direction[:-1, 0]
            times = [
                milliseconds(partial(Hessian(objective, point).times, direction)),
                milliseconds(partial(separately, objective, *vectors)),
                milliseconds(
                    lambda bends=vectors[0], d=vectors[1]: data.X.T @ (bends * (data.X @ d))
                ),
            ]
        fused.append(times[0])
        print(f"| {threads} | " + " | ".join(f"{time:.1f}" for time in times) + " |")
    print(f"\nTwo threads are {fused[0] / fused[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
