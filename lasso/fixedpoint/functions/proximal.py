"""Proximal maps at a fixed step: of penalties, of sets, and of smooth functions."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from lasso.arrays import Floats, Matrix
from lasso.fixedpoint.functions.smooth import Smooth, dense
from lasso.fixedpoint.inputs import sized
from lasso.penalties import Penalty

EVERYTHING = slice(None)
_LARGEST_INVERSE = 3000  # rows
_NEWTON_STEPS = 50


class Prox:
    """Called with `v`, gives the minimiser of `f(x) + |x - v|^2 / (2 step)`, or a span of it."""

    by_spans = False  # whether a span costs only its share of the whole

    def __init__(self, f: Any, size: int, step: float) -> None:
        self.f, self.size, self.step = f, size, step

    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        x = np.asarray(self.f.prox(v, self.step), dtype=np.float64)
        if x.shape != v.shape:
            raise ValueError(f"{type(self.f).__name__}.prox gave shape {x.shape} for {v.shape}")
        return x[span]


class _OfPenalty(Prox):
    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        return self.f.prox(v, np.full(self.f.weights.size, self.step))[span]


class Minimiser(Prox):
    """Minimises `f(x) + |Dx - v|^2 / (2 step)` for a smooth `f`, by Newton's method."""

    def __init__(self, f: Smooth, step: float, D: Matrix | None = None) -> None:
        super().__init__(f, f.size, step)
        self.D = sparse.eye_array(f.size, format="csr") if D is None else D

    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        x = np.zeros(self.size)
        slope = self._gradient(x, v)
        first = length = np.linalg.norm(slope)
        for _ in range(_NEWTON_STEPS):
            if not length > 1e-14 * first:
                break
            direction = cg(self._hessian(x), -slope, rtol=1e-4)[0]
            for share in 0.5 ** np.arange(20):
                trial = self._gradient(x + share * direction, v)
                if np.linalg.norm(trial) < (1 - 0.1 * share) * length:
                    break
            else:
                break  # only rounding error is left
            x, slope, length = x + share * direction, trial, np.linalg.norm(trial)
        return x[span]

    def _gradient(self, x: Floats, v: Floats) -> Floats:
        return self.f.gradient(x) + (self.D @ x - v) @ self.D / self.step

    def _hessian(self, x: Floats) -> LinearOperator:
        own, D, transposed = self.f.hessian_at(x), self.D, self.D.T
        return LinearOperator(
            (self.size,) * 2, lambda u: own(u) + transposed @ (D @ u) / self.step, dtype=float
        )


class _ByInverse(Minimiser):
    """For a quadratic the map is affine, and a span of it is some rows of a matrix."""

    by_spans = True

    @cached_property
    def _affine(self) -> tuple[Floats, Floats]:
        hessian = dense(self.f.hessian()) + dense(self.D.T @ self.D) / self.step
        try:
            factor = linalg.cho_factor(hessian)
        except linalg.LinAlgError as error:
            raise ValueError("f is not convex, or f and D both ignore some direction") from error
        offset = linalg.cho_solve(factor, -self.f.gradient(np.zeros(self.size)))
        return np.ascontiguousarray(linalg.cho_solve(factor, dense(self.D.T))) / self.step, offset

    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        matrix, offset = self._affine
        return matrix[span] @ v + offset[span]


class _ByRows(Prox):
    """Least squares with fewer rows than columns needs only a system in the rows."""

    @cached_property
    def _inverse(self) -> Floats:
        roots, A = np.sqrt(self.f.rows), self.f.matrix
        system = roots[:, None] * dense(A @ A.T) * roots + np.eye(roots.size) / self.step
        return roots[:, None] * linalg.inv(system) * roots

    def __call__(self, v: Floats, span: slice = EVERYTHING) -> Floats:
        errors = self.f.matrix @ v - self.f.loss.target
        return (v - (self._inverse @ errors) @ self.f.matrix)[span]


def prox_of(f: Any, size: int, step: float) -> Prox:
    if isinstance(f, Penalty):
        return _OfPenalty(sized(f, size), size, step)
    if isinstance(f, Smooth):
        n_rows = f.matrix.shape[0]
        is_wide = f.is_quadratic and n_rows <= min(size // 2, _LARGEST_INVERSE)
        return _ByRows(f, size, step) if is_wide else minimiser(f, step)
    if not hasattr(f, "prox"):
        raise TypeError(f"{type(f).__name__} has no proximal map: give it a method prox(v, step)")
    return Prox(f, size, step)


def minimiser(f: Smooth, step: float, D: Matrix | None = None) -> Minimiser:
    is_small = max((f.size,) if D is None else D.shape) <= _LARGEST_INVERSE
    return (_ByInverse if f.is_quadratic and is_small else Minimiser)(f, step, D)


def common_size(functions: Any, size: int | None) -> int:
    sizes = {size, *(getattr(f, "size", None) for f in functions)} - {None}
    if not sizes:
        raise ValueError("none of the functions says how many coordinates there are: give size=")
    if len(sizes) > 1:
        raise ValueError(f"the functions differ in their number of coordinates: {sizes}")
    return int(sizes.pop())  # type: ignore[arg-type]
