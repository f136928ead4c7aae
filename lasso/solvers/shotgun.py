"""Parallel coordinate descent on a random few of the column blocks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lasso.arrays import Mask
from lasso.designs import Piece, correlate_some, join
from lasso.solvers.monitor import Monitor
from lasso.solvers.problem import Point, Problem
from lasso.solvers.steps import Stepper, certified
from skel import Again, loop, map, pipe, reduce

_BLOCKS = 8
_RELAXATION = 0.9  # sparse steps are far less crowded than the worst, so longer ones are tried


class Shotgun:
    """Each round samples `s` of the `B` column blocks and steps on them at once.

    Groups are dealt to the blocks like cards. So none spans two blocks, correlated neighbours
    are parted, and every worker holds a share of each block. `s` is the number of blocks at which
    they hinder each other as much as one block's columns do: all if orthogonal, one if alike.
    """

    max_iter = 1_000_000

    def __init__(self, problem: Problem) -> None:
        self._stepper = stepper = Stepper(problem)
        self._random = np.random.default_rng(0)
        self.n_blocks = min(_BLOCKS, problem.penalty.weights.size)
        self._block_of = stepper.group_of % self.n_blocks
        one, every = (stepper.worst_crowding(self._block_of < n) for n in (1, self.n_blocks))
        self.n_sampled = min(math.ceil(self.n_blocks * one / every), self.n_blocks)

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        design, stepper, point, moving = problem.design, self._stepper, start, self._sample()

        def step(piece: Piece) -> Any:
            nonlocal point, moving
            stepper.crowding = max(_RELAXATION * stepper.crowding, 1.0)
            point = stepper.step(problem, point, design.arrange(piece.values), moving)
            moving = self._sample()
            return certified(problem, point, monitor) or Again(request())

        def request() -> Any:
            return point.residual, design.as_stored(moving)

        if monitor.accepts(start):
            return start
        return loop(pipe(map(correlate_some, over=design.tiles), reduce(join), step))(request())

    def _sample(self) -> Mask:
        return (self._random.permutation(self.n_blocks) < self.n_sampled)[self._block_of]
