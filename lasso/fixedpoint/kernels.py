"""Proximal gradient updates of blocks against a cached residual. They know no loss by name."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lasso import penalties  # noqa: F401  (the kernels are cached with every norm's source)
from lasso.arrays import Floats, Indices
from lasso.compiled import TIGHT_LOOP, method
from lasso.designs.lines import Lines
from lasso.penalties import Penalty
from skel.kernels import kernel
from skel.store.atomic import atomic_add

UPDATES, MISSED = 0, 1  # a tally counts the updates that changed x, and those that each one missed
_POWER_ITERATIONS = 6


class Columns(NamedTuple):
    """A quadratic by coordinates: raising `x[j]` takes `rows * column j` off a residual."""

    lines: Lines
    rows: Floats
    is_gram: bool  # if so, the residual is minus the gradient itself

    @method
    def pull(self, j: int, residual: Floats) -> float:
        """Minus the derivative by coordinate `j`."""
        return residual[j] if self.is_gram else self.lines.dot(j, residual)

    @method
    def push(self, j: int, change: float, residual: Floats) -> None:
        start, count = self.lines.extent(j)
        for k in range(count):
            position, value = self.lines.entry_at(start, k)
            residual[position] -= change * value * self.rows[position]

    @method
    def push_atomically(self, j: int, change: float, residual: Floats) -> None:
        start, count = self.lines.extent(j)
        for k in range(count):
            position, value = self.lines.entry_at(start, k)
            atomic_add(residual, np.intp(position), -change * value * self.rows[position])


class Layout(NamedTuple):
    """Where each block starts, in coordinates and in groups of the penalty, and its step."""

    bounds: Indices
    groups: Indices
    steps: Floats


class Visit(NamedTuple):
    """What to do at each block."""

    proposes: bool = True  # fill its targets; else they are given
    scale: float = 1.0  # of the steps
    eta: float = 0.0  # move this share of the way to them
    echo: float = 1.0  # and the residual this many times as far
    is_shared: bool = False  # other threads change the residual meanwhile


@kernel(**TIGHT_LOOP)
def visit_blocks(
    columns: Columns,
    layout: Layout,
    penalty: Penalty,
    visit: Visit,
    blocks: Indices,
    x: Floats,
    residual: Floats,
    targets: Floats,
    tally: Floats,
) -> None:
    missed = 0.0
    for k in blocks:
        start, stop, seen = layout.bounds[k], layout.bounds[k + 1], tally[UPDATES]
        if visit.proposes:
            step = visit.scale * layout.steps[k]
            for j in range(start, stop):
                targets[j] = x[j] + step * columns.pull(j, residual)
            for group in range(layout.groups[k], layout.groups[k + 1]):
                penalty.prox_of(group, targets, step)
        has_moved = False
        for j in range(start, stop):
            change = visit.eta * (targets[j] - x[j])
            if change != 0 and visit.eta > 0:
                x[j] += change
                has_moved = True
                if visit.is_shared:
                    columns.push_atomically(j, change, residual)
                else:
                    columns.push(j, visit.echo * change, residual)
        if has_moved and visit.is_shared:
            missed += atomic_add(tally, UPDATES, 1.0) - seen
    atomic_add(tally, MISSED, missed)


@kernel(**TIGHT_LOOP)
def raise_to_block_curvatures(
    columns: Columns, bounds: Indices, v: Floats, zeros: Floats, curvatures: Floats
) -> None:
    """Find the largest eigenvalue of each block of the Hessian, by powers from the vector `v`."""
    for k in range(curvatures.size):
        start, stop = bounds[k], bounds[k + 1]
        for _ in range(_POWER_ITERATIONS if stop - start > 1 and curvatures[k] > 0 else 0):
            before = after = 0.0
            for j in range(start, stop):
                before += v[j] * v[j]
                columns.push(j, v[j] / curvatures[k], zeros)
            for j in range(start, stop):
                v[j] = columns.pull(j, zeros)
                after += v[j] * v[j]
            for j in range(start, stop):
                first, count = columns.lines.extent(j)
                for entry in range(count):
                    zeros[columns.lines.entry_at(first, entry)[0]] = 0.0
            if after > before:
                curvatures[k] *= np.sqrt(after / before)
