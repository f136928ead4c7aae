"""Newton steps from the Hessian itself, for few columns or for a working set of many."""

from __future__ import annotations

import operator
from functools import cached_property

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Indices
from lasso.designs import Tile
from lasso.designs.lines import lines_of
from lasso.designs.moments import Moments, joint_moments
from lasso.logistic.costs import Costs, Step
from lasso.logistic.kernels.passes import Share, own_bends
from lasso.logistic.objective import Hessian, Objective, Point
from lasso.penalties import Penalty
from lasso.solvers.curvature import Curvature, pack
from lasso.solvers.descent import Effort, Quadratic, descend
from lasso.solvers.polish import damped_inverse, polish

_CHUNK_ENTRIES = 1 << 17
_ROUNDS, _SWEEPS = 12, 40  # of coordinate descent, each round followed by Newton's method


class Factored:
    """The Hessian of some groups' coefficients at `point`, with the intercepts eliminated.

    It goes on serving later points and other alphas for as long as it gives good steps.
    """

    def __init__(self, objective: Objective, point: Point, costs: Costs, groups: Indices) -> None:
        self.point, self.groups = point, groups
        self._members = costs.penalty.norm.members(groups)
        self._places = columns, outputs = costs.places(self._members)
        design, self._n_outputs = objective.design, objective.n_outputs
        stored = columns if design.order is None else design.order[columns]
        is_whole = objective.n_outputs == 1 and stored.size == design.shape[1]
        build = _of_all_columns if is_whole else _of_some_entries
        self._matrix, self._means, self._intercept_inverse = build(
            Hessian(objective, point), stored, outputs
        )
        objective.require_finite(self._matrix)
        if design.scales is not None:
            scales = design.scales[stored]
            self._matrix, self._means = (
                self._matrix * np.outer(scales, scales),
                self._means * scales,
            )
        self._inverted: tuple[Floats, Floats] | None = None
        self._excess = np.zeros(groups.size)

    def holds(self, groups: Indices) -> bool:
        return np.array_equal(groups, self.groups) or bool(np.isin(groups, self.groups).all())

    def step(self, point: Point, costs: Costs, goal: float) -> Step:
        """Minimise the penalised quadratic model. A gap below `goal` is of no further use."""
        intercept_slopes = point.slopes[-1, : self._n_outputs]
        shift = self._intercept_inverse @ intercept_slopes
        shift_gain = float(shift @ intercept_slopes)
        slopes = point.slopes[self._places] - intercept_slopes @ self._means
        slopes *= self._matrix.diagonal() > 0
        w = point.theta[self._places]
        if costs.is_smooth:
            slopes -= (ridge := costs.ridge[self._members]) * w
            move = self._inverse(ridge) @ slopes
            gain = gap = abs(float(move @ slopes)) + shift_gain
        else:
            move, gain, gap = self._descend(point, costs, w, slopes, shift_gain, goal)
        change = np.zeros_like(point.theta)
        change[self._places], change[-1, : self._n_outputs] = move, shift - self._means @ move
        return Step(change, gain, gap)

    def _inverse(self, ridge: Floats) -> Floats:
        if self._inverted is None or not np.array_equal(self._inverted[0], ridge):
            self._inverted = ridge, damped_inverse(self._matrix + np.diag(ridge))
        return self._inverted[1]

    def _descend(
        self,
        point: Point,
        costs: Costs,
        start: Floats,
        slopes: Floats,
        shift_gain: float,
        goal: float,
    ) -> tuple[Floats, float, float]:
        penalty: Penalty = costs.penalty.take(self.groups)
        bounds = self._curvature.group_bounds(penalty.norm, self._excess)
        all_slopes, w, left = costs.flat(point.slopes).copy(), start, slopes
        effort, free = Effort(1e-6, 0, 1e-6, _SWEEPS), costs.free[self._members]
        for round_ in range(_ROUNDS):
            quadratic = Quadratic(w, left, self._curvature, bounds, penalty)
            w, accurate = descend(quadratic, effort, 1 + round_)
            covered = np.flatnonzero((w != 0) | (start != 0))
            if covered.size and (not accurate or free.any()):
                hessian = self._matrix[np.ix_(covered, covered)]
                w = polish(hessian, slopes[covered], penalty, start, w)
            all_slopes[self._members] = left = slopes - self._matrix @ (w - start)
            gain = float((w - start) @ (slopes - left)) + shift_gain
            value, _, feasible, unsolved = penalty.audit(w, np.where(free, 0.0, left))
            if unsolved + (1 - feasible) * value <= max(0.1 * gain, 0.1 * goal):
                break
            effort = effort._replace(most_sweeps=min(2 * effort.most_sweeps, 1000))
        return w - start, gain, costs.gap(point, all_slopes, gain)

    @cached_property
    def _curvature(self) -> Curvature:
        """A few rows with the same Hessian, which is what coordinate descent takes."""
        size = len(self._matrix)
        rows = Moments(1.0, np.zeros(size), self._matrix).equivalent_rows(centred=True)
        return pack(lines_of(rows), np.ones(size), np.ones(len(rows)), centred=False)


def _of_all_columns(
    hessian: Hessian, stored: Indices, outputs: Indices
) -> tuple[Floats, Floats, Floats]:
    """The matrix, the intercepts' answer to each coefficient, and their own inverse Hessian."""
    centred = hessian.objective.fit_intercept
    moments: Moments = hessian.objective.reduce(_moments, Moments.merge, None, hessian.bends)
    matrix = moments.gram(centred)[np.ix_(stored, stored)]
    inverse = np.array([[centred / max(moments.weight, 1e-300)]])
    return matrix, centred * moments.means[None, stored], inverse


def _of_some_entries(
    hessian: Hessian, stored: Indices, outputs: Indices
) -> tuple[Floats, Floats, Floats]:
    """As `_of_all_columns`, for any pairs of a column and an output."""
    objective, size = hessian.objective, stored.size
    k, centred = objective.n_outputs, objective.fit_intercept
    centres = centred * objective.moments.means[stored]
    whole = objective.reduce(_products, operator.add, (stored, centres, outputs), hessian.bends)
    varies = np.append(objective.moments.squares(centred)[stored] > 0, [centred] * k)
    whole *= np.outer(varies, varies)
    own, between = whole[size:, size:], whole[size:, :size]
    if objective.coupled:  # a shift of all intercepts changes nothing: give it some curvature
        own = own + np.outer(own.diagonal(), own.diagonal()) / max(own.trace(), 1e-300)
    inverse = damped_inverse(own)
    means = inverse @ between
    matrix = whole[:size, :size] - between.T @ means
    means[outputs, np.arange(size)] += centres
    np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), 0))
    return matrix, means, inverse


def _moments(tile: Tile, share: Share, bends: Floats, _: None) -> Moments:
    return joint_moments(tile.matrix, bends[:, 0])


def _products(
    tile: Tile, share: Share, bends: Floats, request: tuple[Indices, Floats, Indices]
) -> Floats:
    """A block's Hessian for some centred columns, each of one output, and then the intercepts."""
    columns, centres, outputs = request
    outputs = np.append(outputs, np.arange(share.n_outputs))
    members = [np.flatnonzero(outputs == k) for k in range(share.n_outputs)]
    between, within = np.zeros((outputs.size,) * 2), [0.0] * share.n_outputs
    shared, own = (
        bends / np.sqrt(np.maximum(share.weights, 1e-300))[:, None],
        own_bends(share, bends),
    )
    height = max(_CHUNK_ENTRIES // outputs.size, 512)
    for top in range(0, len(bends), height):
        rows = slice(top, top + height)
        part = tile.matrix[rows][:, columns]
        chunk = np.ones((part.shape[0], outputs.size), order="F")
        chunk[:, : columns.size] = (part.toarray() if sparse.issparse(part) else part) - centres
        for k, entries in enumerate(members):
            scaled = chunk[:, entries] * np.sqrt(np.maximum(own[rows, k, None], 0))
            within[k] += scaled.T @ scaled
        if share.coupled:
            chunk *= shared[rows][:, outputs]
            between -= chunk.T @ chunk
    for entries, block in zip(members, within, strict=True):
        between[np.ix_(entries, entries)] = block
    return between
