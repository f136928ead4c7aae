"""The lasso by proximal gradient descent over blocks of rows, from the public skeletons alone."""

import numpy as np

from skel import Again, loop, map, partition, pipe, reduce


def lasso(X, y, alpha, tol=1e-9):
    rate = len(y) / np.linalg.norm(X, 2) ** 2

    def gradient(X_rows, y_rows, w):
        return X_rows.T @ (X_rows @ w - y_rows)

    def step(w_and_gradient):
        w, total = w_and_gradient
        ahead = w - rate * total / len(y)
        new = np.sign(ahead) * np.maximum(np.abs(ahead) - rate * alpha, 0)
        return new if np.abs(new - w).max() <= tol else Again(new)

    gradients = map(gradient, over=(partition(X), partition(y)))
    return loop(pipe(gradients, reduce(np.add, keep=True), step))(np.zeros(X.shape[1]))


if __name__ == "__main__":
    X = np.random.default_rng(0).standard_normal((500, 8))
    print(lasso(X, 3 * X[:, 1] - 2 * X[:, 4], alpha=0.1).round(2))
