"""The agents of one run: their legs between checks, and the step that allows for their delay."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

import skel
from lasso.arrays import Floats
from lasso.fixedpoint.board import mean_delay, with_logs
from lasso.fixedpoint.operators import Operator, Pace
from lasso.fixedpoint.running.settings import Settings
from lasso.fixedpoint.running.shares import Notes, Round, Share, share_out

_GREEDY_ROUNDS = 4  # in a sweep; each one ranks all the blocks
_MARGIN = 1.001  # the bound on the step is strict


class Team:
    def __init__(self, operator: Operator, settings: Settings) -> None:
        self._operator, self._settings = operator, settings
        runtime, mode = skel.current(), settings.mode
        shares = share_out(operator, runtime.workers)
        self._shares, self._others = skel.Blocks(shares), len(shares) - 1
        self._alone = None if self._others or runtime.remote else shares[0]  # it needs no engine
        self._staleness = 0 if mode == "sync" else settings.staleness if self._others else None
        in_memory = operator.shares_memory and not runtime.remote
        self._on_board = in_memory and self._staleness != 0 and self._others > 0
        self._per_sweep = _GREEDY_ROUNDS if settings.rule == "greedy" and mode != "sync" else 1
        if settings.batch is not None:
            self._per_sweep = -(-operator.n_blocks // settings.batch)
        self._per_sweep = min(self._per_sweep, operator.n_blocks)
        self._legs = 0
        self.delays: Counter[int] = Counter()
        self.lags: Counter[int] = Counter()
        self.restarts = 0
        # Until they are measured, each agent is taken to miss one turn of every other.
        self._rounds_missed = float(self._others)
        self.delay = self._others * (1.0 if self._on_board else self._batch)

    @property
    def _batch(self) -> int:
        """The blocks that one agent updates in a round."""
        return -(-self._operator.n_blocks // (self._per_sweep * len(self._shares)))

    def image(self, x: Floats, cache: Floats) -> Floats:
        """Give `Tx`."""
        if self._alone:
            return self._alone.image((x, cache))
        return np.concatenate(skel.map(Share.image, over=self._shares)((x, cache)))

    def pace(self, caution: float) -> Pace:
        return Pace(float(self._settings.eta), float(self._damping()), caution)

    def _damping(self) -> float:
        operator = self._operator
        if self._settings.mode == "sync":
            return min(operator.crowding, self._batch * len(self._shares))
        if not self._others:
            return 1.0
        bound = _MARGIN * (1 + 2 * operator.coupling * self.delay / math.sqrt(operator.n_blocks))
        # A round on a copy is one long update. Dividing by the number of them that overlap is
        # averaging, which is enough however many blocks each holds.
        return bound if self._on_board else min(bound, 1 + self._rounds_missed)

    def advance(self, x: Floats, cache: Floats, sweeps: int, pace: Pace) -> Floats:
        """Give the iterate some sweeps on from `x`. A lost worker sends them back to `x`."""
        settings, self._legs = self._settings, self._legs + 1
        how = settings.rule, settings.mode == "sync", self._per_sweep, pace
        step = Round(*how, (settings.seed, self._legs), (x, cache) if self._on_board else None)
        rounds = sweeps * self._per_sweep
        if self._alone:
            return self._by_itself(self._alone, step, rounds, x.copy(), cache.copy())
        array = with_logs(x, len(self._shares)) if self._on_board else np.concatenate([x, cache])
        state = skel.parameters(array, staleness=self._staleness)
        reached = skel.agents(step, over=self._shares, parameters=state)(rounds)
        self._measure(state, reached)
        return reached[: x.size]

    def _by_itself(
        self, share: Share, step: Round, rounds: int, x: Floats, cache: Floats
    ) -> Floats:
        notes: Notes = {}
        for _ in range(rounds):
            step.update(share, notes, x, cache)
        self.delays[0] += rounds
        self.lags[0] += rounds
        return x

    def _measure(self, state: skel.Parameters, reached: Floats) -> None:
        self.delays.update(state.delays)
        self.lags.update(state.lags)
        self.restarts += state.restarts
        if self._on_board:
            self.delay = mean_delay(reached, self._operator.size)
        else:
            self.delay = state.mean_delay * self._batch
            # A leg's first and last rounds overlap less than those of a longer one will.
            self._rounds_missed = max(state.mean_delay, self._others)
