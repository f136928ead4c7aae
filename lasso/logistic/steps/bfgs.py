"""A likeness of the Hessian, a diagonal plus a few outer products, and its L1-penalised step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lasso.arrays import Floats
from lasso.penalties import Penalty

_GUESSES = 2  # at the signs; more save no passes


class Pair(NamedTuple):
    """A move, and how the slopes fell along it: nearly a product with the Hessian."""

    move: Floats
    fall: Floats


class Likeness(NamedTuple):
    """The matrix `diag(diagonal) + factors' diag(signs) factors`."""

    diagonal: Floats
    factors: Floats
    signs: Floats

    def times(self, v: Floats) -> Floats:
        return self.diagonal * v + (self.signs * (self.factors @ v)) @ self.factors

    def solve(self, v: Floats, inverse: Floats) -> Floats:
        """By Woodbury's formula, with `inverse` as the diagonal's. Where that is 0, so is this."""
        scaled = self.factors * inverse
        inner = np.diag(self.signs) + scaled @ self.factors.T  # singular if the loss is flat
        return inverse * v - np.linalg.lstsq(inner, scaled @ v)[0] @ scaled

    def taught(self, pairs: Sequence[Pair]) -> Likeness:
        """Scale it to suit the last pair, and then update it with each, by BFGS."""
        if not pairs:
            return self
        (move, fall), n = pairs[-1], self.signs.size
        scale = abs(fall @ self.solve(fall, (move != 0) / self.diagonal)) / (move @ fall)
        diagonal, signs = scale * self.diagonal, np.append(self.signs, [-1, 1] * len(pairs))
        factors = np.empty((signs.size, diagonal.size))
        factors[:n] = math.sqrt(scale) * self.factors
        for move, fall in pairs:
            expected = Likeness(diagonal, factors[:n], signs[:n]).times(move)
            factors[n] = expected / math.sqrt(abs(expected @ move))
            factors[n + 1] = fall / math.sqrt(fall @ move)
            n += 2
        return Likeness(diagonal, factors, signs)

    def step(self, x: Floats, slopes: Floats, penalty: Penalty) -> Floats:
        """Nearly minimise the quadratic model at `x`, with a `penalty` on its first entries.

        A diagonal step foresees their signs, and for known signs the least is a linear solve.
        """
        n, steps = penalty.weights.size, 1 / self.diagonal
        weights, ridge, signs = np.zeros(x.size), np.zeros(x.size), np.ones(x.size)
        weights[:n], ridge[:n] = penalty.weights, penalty.ridge
        move = np.zeros(x.size)
        for guess in range(_GUESSES):
            ahead = x + move + steps * (slopes - self.times(move) if guess else slopes)
            signs[:n] = np.sign(penalty.prox(ahead[:n], steps[:n]))
            move = -x * (signs == 0)
            rest = slopes - self.times(move) - weights * signs - ridge * x
            move += self.solve(rest, (signs != 0) / (self.diagonal + ridge))
        move[:n] = np.where((x + move) * signs < 0, -x, move)[:n]
        return move
