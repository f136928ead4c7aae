"""Proximal gradient updates of blocks against a cached residual. They know no loss by name."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lasso import penalties  # noqa: F401  (the kernels are cached with every norm's source)
from lasso.arrays import Floats, Indices
from lasso.compiled import TIGHT_LOOP, method
from lasso.designs.lines import Lines
from lasso.fixedpoint.board import Board
from lasso.penalties import Penalty
from skel.kernels import kernel, subkernel

_IDLE_VISITS = 16  # that bring the next look at the board as near as one change does


class Columns(NamedTuple):
    """A quadratic by coordinates: raising `x[j]` takes `rows * column j` off a residual."""

    lines: Lines
    rows: Floats
    is_weighted: bool  # whether the rows differ
    is_gram: bool  # if so, the residual is minus the gradient itself

    @method
    def pull(self, j: int, residual: Floats) -> float:
        """Minus the derivative by coordinate `j`."""
        return residual[j] if self.is_gram else self.lines.dot(j, residual)

    @method
    def push(self, j: int, change: float, residual: Floats) -> None:
        start, count = self.lines.extent(j)
        if self.is_weighted:
            for k in range(count):
                position, value = self.lines.entry_at(start, k)
                residual[position] -= change * value * self.rows[position]
        else:
            self.lines.add_to(j, -change * self.rows[0], residual)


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
    board: Board,
) -> None:
    is_shared, n_visited, n_moved, missed = board.seen.size > 0, 0, 0, 0
    if is_shared:  # a log may have wrapped since the last round
        _read_posts(columns, layout, board, x, residual)
        _catch_up(columns, 0, x.size, board, x, residual)
    model = columns, penalty, visit
    is_plain = layout.groups[-1] == layout.steps.size == x.size  # each block is one coordinate
    for k in blocks:
        if is_plain:  # the compiler then drops the loops, which slow a sparse sweep by a sixth
            span = groups = k, k + 1
            has_moved = _visit(model, span, groups, layout.steps[k], x, residual, targets)
        else:
            span = layout.bounds[k], layout.bounds[k + 1]
            groups = layout.groups[k], layout.groups[k + 1]
            has_moved = _visit(model, span, groups, layout.steps[k], x, residual, targets)
        if is_shared:
            if has_moved:
                for j in range(*span):
                    board.x[j] = x[j]
                board.post(k)
                n_moved += 1
            n_visited += 1
            if n_visited >= _IDLE_VISITS * (board.period - n_moved):
                missed += n_moved * _read_posts(columns, layout, board, x, residual)
                n_visited = n_moved = 0
    if is_shared:
        board.count_missed(missed)


@subkernel(**TIGHT_LOOP, forceinline=True)
def _visit(
    model: tuple[Columns, Penalty, Visit],
    span: tuple[int, int],
    groups: tuple[int, int],
    step: float,
    x: Floats,
    residual: Floats,
    targets: Floats,
) -> bool:
    """Visit one block, and say whether it has moved."""
    (columns, penalty, visit), has_moved = model, False
    first, count = np.uint64(span[0]), span[1] - span[0]  # unsigned: no test for a negative index
    if visit.proposes:
        step *= visit.scale
        for i in range(count):
            j: Any = first + np.uint64(i)
            targets[j] = x[j] + step * columns.pull(j, residual)
        for i in range(groups[1] - groups[0]):
            penalty.prox_of(groups[0] + i, targets, step)
    for i in range(count):
        j = first + np.uint64(i)
        change = visit.eta * (targets[j] - x[j])
        if change != 0 and visit.eta > 0:
            x[j] += change
            columns.push(j, visit.echo * change, residual)
            has_moved = True
    return has_moved


@subkernel(**TIGHT_LOOP)
def _read_posts(columns: Columns, layout: Layout, board: Board, x: Floats, residual: Floats) -> int:
    count = 0
    for agent in range(board.seen.size):
        if agent != board.me:
            first, last = board.unread(agent)
            count += last - first
            for number in range(first, last):
                k = board.posted(agent, number)
                _catch_up(columns, layout.bounds[k], layout.bounds[k + 1], board, x, residual)
    return count


@subkernel(**TIGHT_LOOP, forceinline=True)
def _catch_up(
    columns: Columns, start: int, stop: int, board: Board, x: Floats, residual: Floats
) -> None:
    """Adopt the board's values of some coordinates. Doing so twice does no harm."""
    for j in range(start, stop):
        latest = board.x[j]
        if latest != x[j]:
            columns.push(j, latest - x[j], residual)
            x[j] = latest


@kernel(**TIGHT_LOOP)
def multiply_within(
    columns: Columns, bounds: Indices, v: Floats, zeros: Floats, product: Floats
) -> None:
    """Multiply each block of `v` by its own block of the Hessian."""
    for k in range(bounds.size - 1):
        start, stop = bounds[k], bounds[k + 1]
        for j in range(start, stop):
            columns.push(j, v[j], zeros)
        for j in range(start, stop):
            product[j] = -columns.pull(j, zeros)
        for j in range(start, stop):
            first, count = columns.lines.extent(j)
            for entry in range(count):
                zeros[columns.lines.entry_at(first, entry)[0]] = 0.0
