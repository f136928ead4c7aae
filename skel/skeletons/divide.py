"""Divide and conquer, as a loop around a farm and a stage that collects."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from skel.skeletons.compose import farm, loop, pipe, require_callable
from skel.skeletons.program import Again, Program, Stage, Template, name_of

Problem = TypeVar("Problem")
Answer = TypeVar("Answer")


def divide_and_conquer(
    divide: Callable[[Problem], Iterable[Problem]],
    conquer: Callable[[Problem, list[Answer]], Answer],
    *,
    is_small: Callable[[Problem], bool],
    solve: Callable[[Problem], Answer],
    priority: Callable[[Problem], Any] | None = None,
) -> Program[Problem, Answer]:
    """Solve small problems; divide the others, and merge with `conquer(problem, answers)`.

    All four functions run on workers, and problems may nest to any depth. The problem of highest
    `priority(problem)` goes next; by default the deepest, which keeps the fewest open.

    >>> halves = lambda text: [text[: len(text) // 2], text[len(text) // 2 :]]
    >>> join = lambda text, answers: "".join(reversed(answers))
    >>> divide_and_conquer(halves, join, is_small=lambda text: len(text) < 2, solve=str)("abc")
    'cba'
    """
    require_callable("each function of divide_and_conquer", divide, conquer, is_small, solve)
    if priority is not None:
        require_callable("priority", priority)
    return _DivideAndConquer(_Method(divide, conquer, is_small, solve), priority)


class _Step(NamedTuple):
    """A problem on its way to a worker: to be merged if it has answers."""

    key: int
    problem: Any
    answers: list[Any] | None = None

    def __repr__(self) -> str:
        return repr(self.problem)


class _Outcome(NamedTuple):
    key: int
    subproblems: list[Any] | None
    answer: Any = None


@dataclass
class _Method:
    divide: Stage
    conquer: Stage
    is_small: Stage
    solve: Stage

    def __post_init__(self) -> None:
        self.__name__ = f"{name_of(self.divide)}/{name_of(self.solve)}/{name_of(self.conquer)}"

    def __call__(self, step: _Step) -> _Outcome:
        if step.answers is not None:
            return _Outcome(step.key, None, self.conquer(step.problem, step.answers))
        if self.is_small(step.problem):
            return _Outcome(step.key, None, self.solve(step.problem))
        return _Outcome(step.key, list(self.divide(step.problem)))


@dataclass(slots=True)
class _Open:
    problem: Any
    parent: int | None
    position: int
    rank: Any
    depth: int
    answers: list[Any] = field(default_factory=list)
    missing: int = 0


class _Ledger:
    """The open problems of one run. They refer to each other by key, so nothing recurses."""

    def __init__(self, priority: Stage | None) -> None:
        self._priority = priority
        self._open: dict[int, _Open] = {}
        self._keys = itertools.count()

    def enter(
        self, problem: Any, parent: int | None = None, position: int = 0, depth: int = 0
    ) -> _Step:
        key = next(self._keys)
        rank = depth if self._priority is None else self._priority(problem)
        self._open[key] = _Open(problem, parent, position, rank, depth)
        return _Step(key, problem)

    def rank(self, step: _Step) -> Any:
        return self._open[step.key].rank

    def collect(self, outcome: _Outcome) -> Any:
        if outcome.subproblems is not None:
            return self._branch(outcome.key, outcome.subproblems)
        solved = self._open.pop(outcome.key)
        if solved.parent is None:
            return outcome.answer
        parent = self._open[solved.parent]
        parent.answers[solved.position] = outcome.answer
        parent.missing -= 1
        if parent.missing:
            return Again()
        return Again(_Step(solved.parent, parent.problem, parent.answers))

    def _branch(self, key: int, subproblems: list[Any]) -> Again:
        parent = self._open[key]
        if not subproblems:
            return Again(_Step(key, parent.problem, []))
        parent.missing = len(subproblems)
        parent.answers = [None] * len(subproblems)
        depth = parent.depth + 1
        return Again(*(self.enter(sub, key, at, depth) for at, sub in enumerate(subproblems)))


@dataclass(frozen=True, eq=False, repr=False)
class _DivideAndConquer(Template[Any, Any]):
    method: _Method
    priority: Stage | None

    def expand(self) -> Program[Any, Any]:
        ledger = _Ledger(self.priority)
        body = pipe(farm(self.method, ordered=False), ledger.collect)
        return pipe(ledger.enter, loop(body, priority=ledger.rank))

    def outline(self) -> tuple[str, list[Stage], dict[str, Any]]:
        method = self.method
        options = {"is_small": method.is_small, "solve": method.solve, "priority": self.priority}
        return "divide_and_conquer", [method.divide, method.conquer], options
