"""Gradient descent, forward-backward splitting and linear systems: one compiled operator."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.crowding import block_crowding, crowding
from lasso.fixedpoint.board import NO_BOARD, Board
from lasso.fixedpoint.functions.smooth import Quadratic, Smooth, dense
from lasso.fixedpoint.inputs import cut, positive, sized
from lasso.fixedpoint.operators import Operator, Pace
from lasso.fixedpoint.schemes.kernels import Layout, Visit, multiply_within, visit_blocks
from lasso.penalties import L1, Penalty

_BLOCK_ITERATIONS, _WHOLE_ITERATIONS = 6, 12  # of the power method
_SAMPLE = 128  # columns from which the coupling is estimated


def forward_backward(
    f: Smooth, g: Penalty, step: float | None = None, *, block_size: int = 1, free: int = 0
) -> Operator:
    """Minimise `f + g` by `Tx = prox(x - step * gradient of f)`, for a separable `g`.

    By default each block has its own step, the inverse of its Lipschitz constant, which `solve`
    shortens to allow for other updates. A block is `block_size` of `g`'s groups. The last `free`
    coordinates, such as an intercept's, are left out of `g`.
    """
    if not isinstance(f, Smooth):
        raise TypeError(
            f"f must be a smooth function, such as LeastSquares, not {type(f).__name__}"
        )
    if free not in range(f.size):
        raise ValueError(f"free must be a whole number from 0 to {f.size - 1}, not {free!r}")
    step = None if step is None else positive("step", step)
    return ForwardBackward(f, sized(g, f.size - free), step, block_size, free)


def gradient_descent(f: Smooth, step: float | None = None, *, block_size: int = 1) -> Operator:
    """Minimise `f` by `Tx = x - step * gradient`. The rest is as in `forward_backward`."""
    return forward_backward(f, L1(0.0), step, block_size=block_size)


def linear_system(A: Any, b: Any) -> Operator:
    """Solve `Ax = b` by `Tx = x + (b - Ax) / diagonal`.

    That converges if `A` is positive definite or diagonally dominant. Otherwise use least squares.
    """
    return gradient_descent(_System(A, b))


class _System(Quadratic):
    """With no symmetry, `Ax - b` is the gradient of nothing, but it is cached in the same way."""

    def _require_suitable(self) -> None:
        if not self.diagonal().all():
            row = np.flatnonzero(self.diagonal() == 0)[0]
            raise ValueError(f"the matrix has a zero on its diagonal, in row {row}")

    def value(self, x: Floats, cache: Floats) -> None:
        return None


class ForwardBackward(Operator):
    """Where `f` is not quadratic, a sweep follows its quadratic bound from the first iterate.

    That spares an exponential for each entry of a column, and every update still descends.
    """

    shares_memory = True

    def __init__(
        self, f: Smooth, penalty: Penalty, step: float | None, block_size: int, free: int
    ) -> None:
        self._f, self._penalty, self._columns = f, penalty, f.columns
        self._loss = None if f.is_quadratic else f.loss
        self._is_adaptive = step is None
        self.bounds, groups = _blocks(penalty, block_size, free)
        self._curvatures = curvatures = self._block_curvatures()
        self._scales = np.sqrt(np.repeat(np.abs(curvatures), np.diff(self.bounds)))
        steps = 1 / curvatures if step is None else np.full(self.n_blocks, step)
        self._layout = Layout(self.bounds, groups, steps)

    def _block_curvatures(self) -> Floats:
        curvatures = np.maximum.reduceat(self._f.diagonal(), self.bounds[:-1])
        if not np.isfinite(curvatures).all():
            raise ValueError("the matrix holds values whose squares are too large for a float")
        if self.n_blocks < self.size:
            sizes = np.diff(self.bounds)
            curvatures *= block_crowding(self._times_blocks, sizes, curvatures, _BLOCK_ITERATIONS)
        return np.where(curvatures != 0, curvatures, 1e-12 * curvatures.max() or 1.0)

    def _times_blocks(self, v: Floats) -> Floats:
        product, zeros = np.empty_like(v), np.zeros(self._columns.rows.size)
        multiply_within(self._columns, self.bounds, v, zeros, product)
        return product

    @cached_property
    def coupling(self) -> float:  # type: ignore[override]
        """Estimated from a sample: the whole Hessian would cost more than the answer."""
        some = np.random.default_rng(0).choice(self.size, min(self.size, _SAMPLE), replace=False)
        squares = (
            dense(self._f.hessian(some)) / self._scales[some] / self._scales[some, None]
        ) ** 2
        np.fill_diagonal(squares, 0)
        return float(np.sqrt(1 + squares.sum(axis=0).max() * self.size / some.size))

    @cached_property
    def crowding(self) -> float:  # type: ignore[override]
        times, scales = self._f.hessian_at(), self._scales
        return crowding(lambda v: times(v / scales) / scales, self.size, _WHOLE_ITERATIONS)

    def standard(self) -> Operator:
        if self._is_adaptive:
            return self
        twin = copy.copy(self)
        twin._is_adaptive, twin._layout = True, self._layout._replace(steps=1 / self._curvatures)
        return twin

    def cache(self, x: Floats) -> Floats:
        return self._f.cache(self._columns.lines.combine(x))

    def feasible(self, x: Floats) -> Floats:
        return self._penalty.feasible(x)

    solution = feasible

    def objective(self, x: Floats, cache: Floats) -> float | None:
        smooth = self._f.value(x, cache)
        return None if smooth is None else smooth + self._penalty.value(x)

    def weigh(self, change: Floats) -> Floats:
        return change * self._scales

    def costs(self) -> Indices:
        lines = self._columns.lines
        return np.append(0, np.cumsum(lines.stops - lines.starts + 10))[self.bounds]

    def part(self, blocks: range) -> Operator:
        part, lines = copy.copy(self), self._columns.lines
        first = lines.starts[self.bounds[blocks.start]]
        own = slice(first, lines.stops[self.bounds[blocks.stop] - 1])
        positions = None if lines.positions is None else lines.positions[own]
        lines = lines._replace(starts=lines.starts - first, stops=lines.stops - first)
        lines = lines._replace(positions=positions, values=lines.values[own])
        part._columns = self._columns._replace(lines=lines)
        del part._f
        return part

    def propose(self, blocks: Indices, x: Floats, cache: Floats) -> Floats:
        targets = x.copy()
        self._visit(Visit(), blocks, x, self._residual(cache), targets)
        return targets

    def sweep(
        self, blocks: Indices, x: Floats, cache: Floats, pace: Pace, board: Board = NO_BOARD
    ) -> None:
        # Without a board, short steps would not do: over a sweep, each agent would still correct
        # all of an error that the others correct too. So it acts as if they moved as it does.
        is_blind = board is NO_BOARD and self._is_adaptive and pace.damping > 1
        scale = self._scale(pace)
        visit = Visit(True, scale, pace.eta, 1 / scale if is_blind else 1.0)
        self._commit(visit, blocks, x, cache, np.empty_like(x), board)

    def jacobi(self, blocks: Indices, x: Floats, cache: Floats, pace: Pace) -> None:
        targets = np.empty_like(x)
        self._visit(Visit(scale=self._scale(pace)), blocks, x, self._residual(cache), targets)
        self._commit(Visit(False, eta=pace.eta), blocks, x, cache, targets, NO_BOARD)

    def _scale(self, pace: Pace) -> float:
        return pace.caution / pace.damping if self._is_adaptive else pace.caution

    def _residual(self, cache: Floats) -> Floats:
        return cache if self._loss is None else self._loss.residual(cache)

    def _commit(
        self, visit: Visit, blocks: Indices, x: Floats, cache: Floats, targets: Floats, board: Board
    ) -> None:
        if self._loss is None and visit.echo == 1:
            self._visit(visit, blocks, x, cache, targets, board)
            return
        before = self._residual(cache)
        after = before.copy()
        self._visit(visit, blocks, x, after, targets, board)
        change = (after - before) / visit.echo
        cache += change if self._loss is None else -change / np.maximum(self._columns.rows, 1e-300)

    def _visit(
        self,
        visit: Visit,
        blocks: Indices,
        x: Floats,
        residual: Floats,
        targets: Floats,
        board: Board = NO_BOARD,
    ) -> None:
        model = self._columns, self._layout, self._penalty
        visit_blocks(*model, visit, blocks, x, residual, targets, board)


def _blocks(penalty: Penalty, block_size: int, free: int) -> tuple[Indices, Indices]:
    """Give the first coordinate and the first group of each block. A free one has no group."""
    n_groups = penalty.weights.size
    sizes = np.bincount(penalty.norm.spread(np.arange(n_groups)), minlength=n_groups)
    groups = cut(n_groups, block_size)
    bounds = np.append(0, np.cumsum(sizes))[groups]
    bounds = np.append(bounds, bounds[-1] + 1 + np.arange(free))
    return bounds, np.append(groups, np.full(free, n_groups))
