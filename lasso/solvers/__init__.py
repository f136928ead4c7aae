"""Solvers. Each knows losses and penalties only by their protocols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from lasso.designs.on_demand import OnDemand
from lasso.options import Options
from lasso.solvers.monitor import Monitor
from lasso.solvers.nesterov import Nesterov
from lasso.solvers.problem import Point, Problem
from lasso.solvers.screening import Screening
from lasso.solvers.shotgun import Shotgun
from lasso.solvers.working_sets import WorkingSets


class Solver(Protocol):
    """Made once for a design and a loss, and then asked for any number of penalty strengths."""

    max_iter: int  # the default

    def solve(self, problem: Problem, start: Point, monitor: Monitor) -> Point:
        """Go from `start`, which has its correlations, to a point that `monitor` accepts."""


SOLVERS: dict[str, Callable[[Problem], Solver]] = {
    "auto": WorkingSets,
    "shotgun": Shotgun,
    "nesterov": Nesterov,
}


def solver_for(problem: Problem, options: Options) -> Solver:
    """Make the solver that the options name, or that "auto" stands for on this data."""
    if options.solver == "auto" and isinstance(problem.design.source, OnDemand):
        # With no zeros to expect, a working set would be the whole matrix.
        return Screening(problem) if problem.penalty.weights.any() else Nesterov(problem)
    if options.solver != "async":
        return SOLVERS[options.solver](problem)
    from lasso.solvers.asynchronous import Asynchronous  # other fits need not load it

    return Asynchronous(problem, options.staleness)


__all__ = ["SOLVERS", "Monitor", "Solver", "solver_for"]
