"""What all penalties share: weights, the ridge, and the loops over groups."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from lasso import penalties  # noqa: F401  (the kernels below are cached with every norm's source)
from lasso.arrays import Floats, Indices, Mask
from lasso.compiled import TIGHT_LOOP, method
from skel.kernels import kernel


class Face(NamedTuple):
    """A penalty around a point, as a smooth function of the coefficients that are not zero.

    Its Hessian within a group is `diag(stiffness) - spokes spokes'`.
    """

    gradient: Floats
    stiffness: Floats
    spokes: Floats
    kinks: Floats  # 1 where a step must stop if it brings the coefficient to zero


class Norm(Protocol):
    """The maths of one penalty: a named tuple whose first five methods are marked `@method`.

    Group `k` is a run of neighbouring coefficients, in any order, and vectors are passed whole.
    """

    def span(self, k: int) -> tuple[int, int]:
        """Where group `k` starts and stops."""

    def length(self, k: int, w: Floats) -> float:
        """The norm of group `k`."""

    def dual_length(self, k: int, v: Floats) -> float:
        """The least threshold at which `shrink` makes group `k` zero."""

    def shrink(self, k: int, v: Floats, threshold: float) -> None:
        """Apply the proximal map of `threshold` times the norm to group `k`, in place."""

    def differentiate(self, k: int, w: Floats, weight: float, face: Face) -> None:
        """Write the derivatives of `weight` times the norm of group `k` into `face`."""

    def n_groups(self, n_columns: int) -> int:
        """Count the groups, and check that they cover so many columns."""

    def members(self, groups: Indices) -> Indices:
        """The coefficients of `groups`, group after group."""

    def take(self, groups: Indices) -> Norm:
        """The norm on `members(groups)` alone."""

    def spread(self, per_group: Any) -> Any:
        """Repeat each group's entry for all its coefficients."""

    def restricted(self, kept: Mask) -> tuple[Norm, Indices]:
        """The norm where all but the `kept` coefficients are zero, and the groups left in it."""


class Audit(NamedTuple):
    """How a penalty stands to a point `w` and a dual vector `v`."""

    value: float
    pulls: Floats  # by group: `v` as a share of what holds the group at zero; infinite if nothing
    feasible: float  # the largest share of `v` that the dual problem admits
    gap: float  # the Fenchel-Young gap between `w` and that share of `v`

    @property
    def unrest(self) -> float:
        """A gap that falls in step with the solver's error, as it need not after alpha changes."""
        return (1 - self.feasible) * self.value


class Penalty(NamedTuple):
    """The sum over groups `k` of `weights[k] * norm(w_k) + ridge[k] / 2 * |w_k|^2`."""

    norm: Norm
    weights: Floats
    ridge: Floats

    @method
    def value_of(self, k: int, w: Floats) -> float:
        """The penalty on group `k`."""
        start, stop = self.norm.span(k)
        squares = 0.0
        for j in range(start, stop):
            squares += w[j] * w[j]
        return self.weights[k] * self.norm.length(k, w) + 0.5 * self.ridge[k] * squares

    @method
    def prox_of(self, k: int, v: Floats, step: float) -> None:
        """Apply the proximal map to group `k` of `v`, in place."""
        start, stop = self.norm.span(k)
        if self.ridge[k] > 0:
            damping = 1 / (1 + step * self.ridge[k])
            step *= damping
            for j in range(start, stop):
                v[j] *= damping
        self.norm.shrink(k, v, step * self.weights[k])

    @method
    def total(self, w: Floats) -> float:
        """`value`, for kernels."""
        total = 0.0
        for k in range(self.weights.size):
            total += self.value_of(k, w)
        return total

    @method
    def describe(self, w: Floats, face: Face) -> None:
        """`face`, for kernels."""
        for k in range(self.weights.size):
            self.norm.differentiate(k, w, self.weights[k], face)
            start, stop = self.norm.span(k)
            for j in range(start, stop):
                face.gradient[j] += self.ridge[k] * w[j]
                face.stiffness[j] += self.ridge[k]

    @method
    def compare(
        self, w: Floats, v: Floats, scratch: Floats, pulls: Floats
    ) -> tuple[float, float, float]:
        """Fill `pulls`, and return the value, the feasible share of `v` and the gap there.

        Beside a norm, the ridge counts as extra rows of the loss. That gap is the usual one for
        the elastic net, and stricter than the conjugate's, which serves for a ridge alone.
        """
        value, product, conjugate, strongest = 0.0, 0.0, 0.0, 1.0
        for k in range(pulls.size):
            start, stop = self.norm.span(k)
            weight, ridge = self.weights[k], self.ridge[k]
            squares = 0.0
            for j in range(start, stop):
                scratch[j] = v[j] - ridge * w[j]
                squares += w[j] * w[j]
                product += w[j] * v[j]
            pull = self.norm.dual_length(k, scratch)
            if weight > 0:
                pull /= weight
                strongest = max(strongest, pull)
                conjugate += 0.5 * ridge * squares
            else:
                pull = np.inf if pull > 0 or ridge == 0 else 0.0
                if ridge > 0:
                    for j in range(start, stop):
                        scratch[j] = v[j]
                    self.norm.shrink(k, scratch, 0.0)
                    for j in range(start, stop):
                        conjugate += 0.5 * scratch[j] * scratch[j] / ridge
            if squares > 0:
                value += self.value_of(k, w)
                pull = np.inf
            pulls[k] = pull
        share = 1 / strongest
        return value, share, value - share * product + share * share * conjugate

    def sized(self, n_columns: int) -> Penalty:
        """Give each group its own entry, where one number stood for all."""
        ones = np.ones(self.norm.n_groups(n_columns))
        return Penalty(self.norm, ones * self.weights, ones * self.ridge)

    def times(self, alpha: float) -> Penalty:
        """The penalty multiplied by `alpha`."""
        return Penalty(self.norm, alpha * self.weights, alpha * self.ridge)

    def take(self, groups: Indices) -> Penalty:
        """The penalty on some groups alone."""
        return Penalty(self.norm.take(groups), self.weights[groups], self.ridge[groups])

    def restricted(self, kept: Mask) -> Penalty:
        """The penalty on the `kept` coefficients, where all others are zero."""
        norm, groups = self.norm.restricted(kept)
        return Penalty(norm, self.weights[groups], self.ridge[groups])

    def unpenalised(self) -> Mask:
        """Which coefficients cost nothing."""
        return self.norm.spread((self.weights == 0) & (self.ridge == 0))

    def value(self, w: Floats) -> float:
        """The penalty at `w`."""
        return _value(self, w)

    def prox(self, v: Floats, steps: Floats) -> Floats:
        """Return the proximal map of `v`, with one step for each group."""
        result = v.copy()
        _prox(self, result, steps)
        return result

    def feasible(self, w: Floats) -> Floats:
        """The nearest point that the constraints allow."""
        return self.prox(w, np.zeros_like(self.weights))

    def face(self, w: Floats) -> Face:
        """The derivatives at `w`."""
        face = Face(*np.zeros((4, w.size)))
        _describe(self, w, face)
        return face

    def audit(self, w: Floats, v: Floats) -> Audit:
        """Compare `w` with `v`, which must ask nothing of unpenalised coefficients."""
        pulls = np.empty(self.weights.size)
        value, feasible, gap = _audit(self, w, v, np.empty_like(v), pulls)
        return Audit(value, pulls, feasible, gap)


@kernel(**TIGHT_LOOP)
def _value(penalty: Penalty, w: Floats) -> float:
    return penalty.total(w)


@kernel(**TIGHT_LOOP)
def _describe(penalty: Penalty, w: Floats, face: Face) -> None:
    penalty.describe(w, face)


@kernel(**TIGHT_LOOP)
def _prox(penalty: Penalty, v: Floats, steps: Floats) -> None:
    for k in range(steps.size):
        penalty.prox_of(k, v, steps[k])


@kernel(**TIGHT_LOOP)
def _audit(
    penalty: Penalty, w: Floats, v: Floats, scratch: Floats, pulls: Floats
) -> tuple[float, float, float]:
    return penalty.compare(w, v, scratch, pulls)
