"""What `solve` asks of an operator, and how users write their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted

from lasso.arrays import Floats, Indices
from lasso.fixedpoint.inputs import cut


class Pace(NamedTuple):
    """How far an update goes."""

    eta: float = 1.0  # the relaxation
    damping: float = 1.0  # divides the step, to allow for the updates that it cannot see
    caution: float = 1.0  # multiplies it; below 1 once the run has started to diverge

    @property
    def share(self) -> float:
        return self.eta * self.caution / self.damping


class Operator:
    """A map `T` on vectors of `size` numbers, evaluated `block_size` neighbours at a time.

    A subclass defines `block` and, to make that cheap, `cache` and `update`. The rest is optional.
    """

    relaxation = 1.0  # the default eta
    shares_memory = False  # whether `sweep` also takes a `Board`
    coupling = 1.0  # the Lipschitz constant of a whole column of the Jacobian, by its diagonal's
    crowding = 1.0  # that of all blocks at once, by that of one

    def __init__(self, size: int, block_size: int = 1) -> None:
        self.bounds = cut(size, block_size)

    @property
    def size(self) -> int:
        """The number of coordinates."""
        return int(self.bounds[-1])

    @property
    def n_blocks(self) -> int:
        """The number of blocks."""
        return self.bounds.size - 1

    def span(self, k: int) -> slice:
        """Give the coordinates of block `k`."""
        return slice(self.bounds[k], self.bounds[k + 1])

    def block(self, k: int, x: Floats, cache: Floats) -> Any:
        """Give block `k` of `Tx`."""
        raise NotImplementedError(f"{type(self).__name__} must define block(k, x, cache)")

    def cache(self, x: Floats) -> Floats:
        """Give a vector that is an affine function of `x`, such as `Ax`."""
        return np.zeros(0)

    def update(self, k: int, change: Floats, cache: Floats) -> None:
        """Bring the cache up to date, in place, after `change` was added to block `k`."""

    def feasible(self, x: Floats) -> Floats:
        """Give the point to start from, in place of `x`."""
        return x

    def solution(self, x: Floats) -> Floats:
        """Give the answer that a fixed point stands for."""
        return x

    def standard(self) -> Operator:
        """Give the same scheme at its default step. Its residual decides when a run has ended."""
        return self

    def as_standard(self, x: Floats) -> Floats:
        """Give the iterate of `standard()` that stands for the same answer as `x`."""
        return x

    def objection(self, x: Floats, slack: float) -> str | None:
        """Say why a fixed point is no answer, if it misses one by more than `slack`."""
        return None

    def objective(self, x: Floats, cache: Floats) -> float | None:
        """Give a value that every update lowers, if there is one."""
        return None

    def weigh(self, change: Floats) -> Floats:
        """Bring the coordinates to one scale, for residuals and the greedy rule."""
        return change

    def costs(self) -> Indices:
        """Give the work up to each bound, by which agents share the blocks out."""
        return self.bounds

    def part(self, blocks: range) -> Operator:
        """Give what a worker needs to update some blocks. It may drop the others' data."""
        return self

    def propose(self, blocks: Indices, x: Floats, cache: Floats) -> Floats:
        """Give `x` with some blocks replaced by those of `Tx`."""
        targets = x.copy()
        for k in blocks.tolist():
            targets[self.span(k)] = self.block(k, x, cache)
        return targets

    def sweep(self, blocks: Indices, x: Floats, cache: Floats, pace: Pace) -> None:
        """Update blocks one after another, in place."""
        for k in blocks.tolist():
            self._move(k, self.block(k, x, cache), x, cache, pace)

    def jacobi(self, blocks: Indices, x: Floats, cache: Floats, pace: Pace) -> None:
        """Update distinct blocks, all from the same iterate, in place."""
        targets = self.propose(blocks, x, cache)
        for k in blocks.tolist():
            self._move(k, targets[self.span(k)], x, cache, pace)

    def _move(self, k: int, target: Any, x: Floats, cache: Floats, pace: Pace) -> None:
        span = self.span(k)
        change = pace.share * (target - x[span])
        x[span] += change
        self.update(k, change, cache)

    def __call__(self, x: Any) -> Floats:
        """Give `Tx`."""
        x = np.array(x, dtype=np.float64)
        if x.shape != (self.size,):
            raise ValueError(f"x must be of shape ({self.size},), but its shape is {x.shape}")
        return self.propose(np.arange(self.n_blocks), x, self.cache(x))


def coordinatewise(
    coordinate: Callable[..., float],
    size: int,
    *,
    cache: Callable[..., Floats] | None = None,
    update: Callable[..., None] | None = None,
    args: tuple[Any, ...] = (),
) -> Operator:
    """Make an operator from functions of one coordinate. If they are numba's, so is the loop.

    `coordinate(i, x, cache, *args)` gives `(Tx)[i]`. `cache(x, *args)` gives a vector that is
    affine in `x`, and `update(i, change, cache, *args)` keeps it so after `x[i] += change`.
    """
    if (cache is None) != (update is None):
        raise TypeError("cache and update go together: give both or neither")
    return _Coordinatewise(coordinate, size, cache, update or _no_update, tuple(args))


class _Coordinatewise(Operator):
    def __init__(self, coordinate: Any, size: int, cache: Any, update: Any, args: Any) -> None:
        super().__init__(size)
        self._cache, self._args = cache, args
        self._compiled = is_jitted(coordinate) and is_jitted(update)
        self._functions = coordinate, update
        if not self._compiled and update is _no_update:
            self._functions = coordinate, _no_update.py_func

    def cache(self, x: Floats) -> Floats:
        return np.array(self._cache(x, *self._args), float) if self._cache else np.zeros(0)

    def propose(self, blocks: Indices, x: Floats, cache: Floats) -> Floats:
        targets = x.copy()
        self._visit(blocks, x, cache, targets, True, 0.0)
        return targets

    def sweep(self, blocks: Indices, x: Floats, cache: Floats, pace: Pace) -> None:
        self._visit(blocks, x, cache, np.empty_like(x), True, pace.share)

    def jacobi(self, blocks: Indices, x: Floats, cache: Floats, pace: Pace) -> None:
        self._visit(blocks, x, cache, self.propose(blocks, x, cache), False, pace.share)

    def _visit(self, *arguments: Any) -> None:
        (_visit if self._compiled else _visit.py_func)(*self._functions, self._args, *arguments)


# These take users' functions, so they cannot be cached on disk as kernels are.
@numba.njit(nogil=True)
def _no_update(i: int, change: float, cache: Floats, *args: Any) -> None:
    pass


@numba.njit(nogil=True)
def _visit(
    coordinate: Any,
    update: Any,
    args: Any,
    blocks: Indices,
    x: Floats,
    cache: Floats,
    targets: Floats,
    proposes: bool,
    share: float,
) -> None:
    for i in blocks:
        if proposes:
            targets[i] = coordinate(i, x, cache, *args)
        if share > 0:
            change = share * (targets[i] - x[i])
            x[i] += change
            update(i, change, cache, *args)
