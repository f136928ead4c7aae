"""An agent's share of the blocks, the rules that choose among them, and one round of updates."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from lasso.arrays import Floats, Indices
from lasso.fixedpoint.board import Board
from lasso.fixedpoint.operators import Operator, Pace

if TYPE_CHECKING:
    from skel import Agent

Notes = dict[Any, Any]


class Share:
    """A run of blocks that only one agent updates. That keeps additions to x from racing."""

    def __init__(self, operator: Operator, blocks: range) -> None:
        self.operator, self.first = operator, blocks.start
        self.blocks = np.arange(blocks.start, blocks.stop)
        self.span = slice(operator.bounds[blocks.start], operator.bounds[blocks.stop])

    def __reduce__(self) -> tuple[object, ...]:
        blocks = range(self.first, self.first + self.blocks.size)
        return Share, (self.operator.part(blocks), blocks)

    def __repr__(self) -> str:
        return f"<coordinates {self.span.start} to {self.span.stop - 1}>"

    def image(self, point: tuple[Floats, Floats]) -> Floats:
        """Give this share of `Tx`, from `x` and its cache."""
        return self.operator.propose(self.blocks, *map(np.copy, point))[self.span]

    def greediest(self, count: int, x: Floats, cache: Floats) -> Indices:
        """Give the blocks that would move furthest, the furthest first."""
        operator = self.operator
        moves = operator.weigh(operator.propose(self.blocks, x, cache) - x)[self.span] ** 2
        lengths = np.add.reduceat(moves, operator.bounds[self.blocks] - self.span.start)
        chosen = np.argpartition(-lengths, count - 1)[:count]
        return self.blocks[chosen[np.argsort(-lengths[chosen], kind="stable")]]


def share_out(operator: Operator, count: int) -> list[Share]:
    """Cut the blocks into at most `count` runs that cost about the same."""
    if count == 1:
        return [Share(operator, range(operator.n_blocks))]
    costs = operator.costs()
    cuts = np.searchsorted(costs, np.linspace(0, costs[-1], count + 1)[1:-1])
    cuts = np.unique([0, *cuts, operator.n_blocks])
    return [Share(operator, range(start, stop)) for start, stop in pairwise(cuts.tolist())]


@dataclass(frozen=True)
class Round:
    """The step of `skel.agents`: choose a batch of a share's blocks, and update them."""

    rule: str
    together: bool  # Jacobi, rather than Gauss-Seidel
    per_sweep: int  # rounds
    pace: Pace
    seed: tuple[int, int]
    start: tuple[Floats, Floats] | None  # x and the cache, if the parameters are a board instead

    @np.errstate(all="ignore")  # the next check deals with an overflow
    def __call__(self, share: Share, agent: Agent) -> None:
        if self.start is not None:
            self._on_board(share, agent, self.start)
            return
        size, state = share.operator.size, agent.read()
        before = state.copy()
        self.update(share, agent.notes, state[:size], state[size:])
        for changed in share.span, slice(size, None):
            agent.add(state[changed] - before[changed], at=changed)

    def update(self, share: Share, notes: Notes, x: Floats, cache: Floats, *board: Board) -> None:
        """Make the round's updates, in place. `notes` last from one round to the next."""
        update = share.operator.jacobi if self.together else share.operator.sweep
        update(self._choose(share, notes, x, cache), x, cache, self.pace, *board)

    def _on_board(self, share: Share, agent: Agent, start: tuple[Floats, Floats]) -> None:
        operator, state = share.operator, agent.live()
        assert state is not None
        if "own" not in agent.notes:
            board = Board.over(state, operator.size, agent.index, operator.n_blocks)
            agent.notes["own"] = *map(np.copy, start), board
        self.update(share, agent.notes, *agent.notes["own"])

    def _choose(self, share: Share, notes: Notes, x: Floats, cache: Floats) -> Indices:
        count = -(-share.blocks.size // self.per_sweep)
        if count == share.blocks.size and (self.together or self.rule == "cyclic"):
            return share.blocks
        if self.rule == "greedy":
            return share.greediest(count, x, cache)
        if share.first not in notes:
            notes[share.first] = self._batches(share, count)
        return next(notes[share.first])

    def _batches(self, share: Share, count: int) -> Iterator[Indices]:
        blocks, random = share.blocks, np.random.default_rng([*self.seed, share.first])
        while True:
            if self.rule == "random":
                yield random.choice(blocks, count, replace=not self.together)
            else:
                order = random.permutation(blocks) if self.rule == "shuffle" else blocks
                yield from (order[at : at + count] for at in range(0, order.size, count))
