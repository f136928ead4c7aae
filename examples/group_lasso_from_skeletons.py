"""The group lasso by Nesterov's method over blocks of rows, from the public skeletons alone."""

import numpy as np

from skel import Again, loop, map, partition, pipe, reduce


def group_lasso(X, y, groups, alpha, tol=1e-9):
    rate = len(y) / np.linalg.norm(X, 2) ** 2
    thresholds = rate * alpha * np.sqrt(np.bincount(groups))

    def step(state_and_gradient):
        (ahead, last, k), total = state_and_gradient
        v = ahead - rate * total / len(y)
        lengths = np.maximum(np.sqrt(np.bincount(groups, v**2)), thresholds)
        w = v * (1 - thresholds / lengths)[groups]
        done = np.abs(w - ahead).max() <= tol
        return w if done else Again((w + k / (k + 3) * (w - last), w, k + 1))

    gradients = map(lambda A, b, state: A.T @ (A @ state[0] - b), over=(partition(X), partition(y)))
    zeros = np.zeros(X.shape[1])
    return loop(pipe(gradients, reduce(np.add, keep=True), step))((zeros, zeros, 0))


if __name__ == "__main__":
    X = np.random.default_rng(0).standard_normal((500, 8))
    print(group_lasso(X, 3 * X[:, 0] - X[:, 1], np.arange(8) // 2, alpha=0.1).round(2))
