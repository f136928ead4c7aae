"""Schemes that are made of proximal maps.

A function here is a penalty, a smooth function, a set, or any object with `prox(v, step)`. `size`
is needed only if none of them knows it. A block is `block_size` coordinates; by default there are
several blocks only where one costs less than the whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lasso.arrays import Floats, Indices, Matrix
from lasso.fixedpoint.functions.proximal import (
    EVERYTHING,
    Minimiser,
    Prox,
    common_size,
    minimiser,
    prox_of,
)
from lasso.fixedpoint.functions.smooth import Smooth
from lasso.fixedpoint.inputs import by_columns, positive
from lasso.fixedpoint.operators import Operator
from lasso.fixedpoint.schemes.stepped import Stepped

_BLOCKS = 16
_LEAST_BLOCK = 8  # coordinates


def resolvent(
    f: Any, step: float | None = None, *, size: int | None = None, block_size: int | None = None
) -> Operator:
    """Minimise `f` by the proximal point method, `Tx = prox(x)`."""
    return _Chain([f], step, size, block_size)


def reflection(
    f: Any, step: float | None = None, *, size: int | None = None, block_size: int | None = None
) -> Operator:
    """Minimise `f` by `Tx = 2 prox(x) - x`. That need not contract, so eta defaults to 0.9."""
    return _Reflections([f], step, size, block_size)


def alternating_projections(
    *sets: Any, size: int | None = None, block_size: int | None = None
) -> Operator:
    """Find a point in all of some convex sets, by projecting on each in turn."""
    if not sets:
        raise TypeError("alternating_projections needs at least one set")
    return _Projections(sets, None, size, block_size)


def peaceman_rachford(
    f: Any,
    g: Any,
    step: float | None = None,
    *,
    size: int | None = None,
    block_size: int | None = None,
) -> Operator:
    """Minimise `f + g` by reflecting in `g` and then in `f`. Eta defaults to 0.9."""
    return _Reflections([g, f], step, size, block_size)


def douglas_rachford(
    f: Any,
    g: Any,
    step: float | None = None,
    *,
    size: int | None = None,
    block_size: int | None = None,
) -> Operator:
    """Minimise `f + g` by going half of Peaceman-Rachford's way. The answer is `g`'s prox."""
    return _Averaged([g, f], step, size, block_size)


def admm(
    f: Any,
    g: Any,
    D: Any = None,
    *,
    rho: float | None = None,
    size: int | None = None,
    block_size: int | None = None,
) -> Operator:
    """Minimise `f(x) + g(Dx)`. With a matrix `D`, `f` is a smooth function.

    The iterate is the sum of ADMM's split variable and its scaled multiplier, which determines
    both, and on which ADMM is Douglas-Rachford splitting.
    """
    step = None if rho is None else 1 / positive("rho", rho)
    if D is None:
        return douglas_rachford(f, g, step, size=size, block_size=block_size)
    if not isinstance(f, Smooth):
        raise TypeError(f"with a matrix D, f must be a smooth function, not {type(f).__name__}")
    D = by_columns("D", D)
    if D.shape[1] != f.size:
        raise ValueError(f"D has {D.shape[1]} columns, but f has {f.size} coordinates")
    return _Admm(f, g, D, step, block_size)


class _Chain(Stepped):
    """Applies maps in turn. Only the last one is cut down to a block."""

    def __init__(
        self,
        functions: Sequence[Any],
        step: float | None,
        size: int | None,
        block_size: int | None,
    ) -> None:
        self._width = size = common_size(functions, size)
        self._set_up(functions, step)
        default = max(-(-size // _BLOCKS), _LEAST_BLOCK) if self._maps[-1].by_spans else size
        super().__init__(size, default if block_size is None else block_size)

    def _make_maps(self) -> None:
        self._maps = [prox_of(f, self._width, self._step) for f in self._functions]

    def block(self, k: int, x: Floats, cache: Floats) -> Floats:
        return self._at(x, self.span(k))

    def propose(self, blocks: Indices, x: Floats, cache: Floats) -> Floats:
        """Evaluate the maps once, for a span that covers all the blocks."""
        targets, chosen = x.copy(), np.zeros(self.n_blocks, bool)
        chosen[blocks] = True
        span = slice(self.bounds[blocks.min()], self.bounds[blocks.max() + 1])
        targets[span] = self._at(x, span)
        return np.where(np.repeat(chosen, np.diff(self.bounds)), targets, x)

    def _at(self, x: Floats, span: slice) -> Floats:
        for prox in self._maps[:-1]:
            x = prox(x)
        return self._maps[-1](x, span)


class _Projections(_Chain):
    def objection(self, x: Floats, slack: float) -> str | None:
        distance = max(np.linalg.norm(project(x) - x) for project in self._maps)
        return f"the sets do not meet: x is {distance:.3g} from one" if distance > slack else None


class _Reflections(_Chain):
    """Goes `_share` of the way to the point's reflection in each map in turn."""

    relaxation, _share = 0.9, 1.0

    def _anchor(self, x: Floats) -> Floats:
        return self._maps[0](x)

    solution = _anchor

    def _at(self, x: Floats, span: slice) -> Floats:
        v = x
        for prox in self._maps[:-1]:
            v = 2 * prox(v) - v
        return x[span] + self._share * (2 * self._maps[-1](v, span) - v[span] - x[span])


class _Averaged(_Reflections):
    relaxation, _share = 1.0, 0.5


class _Image(Prox):
    """The proximal map of `min f(x)` over the `x` with a given `Dx`."""

    def __init__(self, inner: Minimiser) -> None:
        super().__init__(inner, inner.D.shape[0], inner.step)

    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        return (self.f.D @ self.f(v))[span]


class _Admm(_Averaged):
    def __init__(
        self, f: Smooth, g: Any, D: Matrix, step: float | None, block_size: int | None
    ) -> None:
        self._g, self._D, size = g, D, common_size([g], D.shape[0])
        Operator.__init__(self, size, size if block_size is None else block_size)
        self._set_up([f], step, scale=float((D * D).sum()) / f.size or 1.0)

    def _make_maps(self) -> None:
        image = _Image(minimiser(self._functions[0], self._step, self._D))
        self._maps = [prox_of(self._g, self.size, self._step), image]

    def solution(self, x: Floats) -> Floats:
        split, image = self._maps
        return image.f(2 * split(x) - x)
