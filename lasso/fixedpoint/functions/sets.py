"""Convex sets that couple their coordinates. Their proximal map is the projection."""

from __future__ import annotations

from typing import Any

import numpy as np

from lasso.arrays import Floats
from lasso.fixedpoint.functions.smooth import dense
from lasso.fixedpoint.inputs import by_columns, positive, vector


class AffineSet:
    """The solutions of `Ax = b`."""

    def __init__(self, A: Any, b: Any) -> None:
        matrix = dense(by_columns("A", A))
        target, self.size = vector("b", b, len(matrix)), matrix.shape[1]
        left, singular, right = np.linalg.svd(matrix, full_matrices=False)
        kept = singular > singular[0] * max(matrix.shape) * np.finfo(float).eps
        along = target @ left[:, kept]
        if np.linalg.norm(left[:, kept] @ along - target) > 1e-8 * np.linalg.norm(target):
            raise ValueError("Ax = b has no solution, so the set is empty")
        self._normals, self._levels = right[kept], along / singular[kept]

    def prox(self, v: Floats, step: float) -> Floats:
        """Give the point of the set that is nearest to `v`."""
        return v - (self._normals @ v - self._levels) @ self._normals


class HalfSpace:
    """The points with `a'x <= b`."""

    def __init__(self, a: Any, b: float) -> None:
        normal = vector("a", a)
        length, self.size = positive("the length of a", np.linalg.norm(normal)), normal.size
        self._normal, self._level = normal / length, vector("b", [b])[0] / length

    def prox(self, v: Floats, step: float) -> Floats:
        """Give the point of the set that is nearest to `v`."""
        return v - max(self._normal @ v - self._level, 0.0) * self._normal


class Ball:
    """The points within `radius` of `centre`."""

    def __init__(self, centre: Any, radius: float) -> None:
        self._centre, self._radius = vector("centre", centre), positive("radius", radius)
        self.size = self._centre.size

    def prox(self, v: Floats, step: float) -> Floats:
        """Give the point of the set that is nearest to `v`."""
        distance = np.linalg.norm(v - self._centre)
        if distance <= self._radius:
            return v
        return self._centre + (v - self._centre) * (self._radius / distance)
