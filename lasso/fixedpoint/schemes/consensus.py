"""Consensus ADMM: each block of rows keeps its own copy of the answer."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

import skel
from lasso.arrays import Floats
from lasso.fixedpoint.functions.proximal import common_size, prox_of
from lasso.fixedpoint.functions.smooth import Smooth
from lasso.fixedpoint.inputs import positive
from lasso.fixedpoint.operators import Operator
from lasso.fixedpoint.schemes.stepped import Stepped
from lasso.penalties import L1


def consensus_admm(
    f: Smooth | Sequence[Any], g: Any = None, *, rho: float | None = None, parts: int | None = None
) -> Operator:
    """Minimise a sum of functions plus `g`. Each function is a block, and stays on one worker.

    `f` lists them, or is one smooth function to cut into `parts` blocks of rows: by default one
    for each worker.
    """
    if isinstance(f, Smooth):
        parts = max(skel.current().workers, 2) if parts is None else parts
        skel.require_count("parts", parts)
        runs = skel.even_runs(f.matrix.shape[0], parts)
        f = [f.of_rows(slice(run.start, run.stop)) for run in runs]
    elif parts is not None or not f:
        raise ValueError("give a list of functions that is not empty, or one function and parts")
    step = None if rho is None else 1 / positive("rho", rho)
    return _Consensus(f, L1(0.0) if g is None else g, step)


class _Consensus(Stepped):
    """Block `k` is the consensus plus function `k`'s scaled multiplier. The cache is their mean."""

    def __init__(self, functions: Sequence[Any], g: Any, step: float | None) -> None:
        self._g, self._width = g, common_size([*functions, g], None)
        super().__init__(self._width * len(functions), self._width)
        self._set_up(functions, step)

    def _make_maps(self) -> None:
        self._own = {k: prox_of(f, self._width, self._step) for k, f in enumerate(self._functions)}
        self._agree = prox_of(self._g, self._width, self._step / self.n_blocks)

    def _anchor(self, x: Floats) -> Floats:
        return np.tile(self.solution(x), self.n_blocks)

    def cache(self, x: Floats) -> Floats:
        return x.reshape(self.n_blocks, -1).mean(axis=0)

    def block(self, k: int, x: Floats, cache: Floats) -> Floats:
        consensus, own = self._agree(cache), x[self.span(k)]
        return own + self._own[k](2 * consensus - own) - consensus

    def update(self, k: int, change: Floats, cache: Floats) -> None:
        cache += change / self.n_blocks

    def solution(self, x: Floats) -> Floats:
        return self._agree(self.cache(x))

    def part(self, blocks: range) -> Operator:
        part = copy.copy(self)
        part._functions, part._own = (), {k: self._own[k] for k in blocks}
        return part
