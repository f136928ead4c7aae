"""The search for a fixed point: legs of coordinate updates, with a check after each."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

import skel
from lasso.arrays import Floats
from lasso.fixedpoint.inputs import vector
from lasso.fixedpoint.operators import Operator
from lasso.fixedpoint.results import Check, History, NotConverged, Result
from lasso.fixedpoint.settings import Settings
from lasso.fixedpoint.team import Team
from lasso.fixedpoint.watch import Point, Watch
from lasso.threads import single_threaded_blas

Callback = Callable[[Floats, Check], object]


def solve(
    operator: Operator,
    x0: Any = None,
    *,
    rule: str = "cyclic",
    mode: str = "serial",
    staleness: int | None = 8,
    eta: float | None = None,
    tol: float = 1e-8,
    max_iter: int = 100_000,
    batch: int | None = None,
    check_every: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    callback: Callback | None = None,
) -> Result:
    """Find `x = Tx` by updates `x[i] -= eta * (x - Tx)[i]`. It warns if it does not converge.

    Args:
        operator: `T`, from a scheme such as `forward_backward` or from your own `Operator`.
        x0: The first iterate; zero by default.
        rule: Which block is next: "cyclic", "shuffle", "random" or "greedy".
        mode: "serial" (Gauss-Seidel), "sync" (Jacobi) or "async". The last two run on the current
            runtime.
        staleness: In "async", the most rounds that an agent may be ahead; None for no bound.
        eta: The relaxation, in (0, 1]. The default suits the operator.
        tol: Stop once `|x - Tx|` is this share of what it is at zero.
        max_iter: The most sweeps, each of as many updates as there are blocks.
        batch: Blocks in a round, over all agents: by default all, or a quarter for "greedy".
        check_every: Sweeps between checks. By default it follows the rate of progress.
        seed: For the "shuffle" and "random" rules.
        n_jobs: The most workers to use.
        callback: Gets the solution so far and the `Check`, after each check.
    """
    if not isinstance(operator, Operator):
        raise TypeError(f"operator must be an Operator, not {type(operator).__name__}")
    eta = operator.relaxation if eta is None else eta
    settings = Settings(rule, mode, staleness, eta, tol, max_iter, batch, check_every, seed)
    start = np.zeros(operator.size) if x0 is None else vector("x0", x0, operator.size)
    with skel.limit(n_jobs), single_threaded_blas():
        result = search(operator, start, settings, callback)
    if not result.converged:
        warnings.warn(result.message, NotConverged, stacklevel=2)
    return result


def search(
    operator: Operator, start: Floats, settings: Settings, callback: Callback | None = None
) -> Result:
    with skel.serial() if settings.mode == "serial" else nullcontext(), np.errstate(all="ignore"):
        return _Search(operator, start, settings, callback).run()


class _Search:
    def __init__(
        self, operator: Operator, start: Floats, settings: Settings, callback: Callback | None
    ) -> None:
        self._started = time.perf_counter()
        self._operator, self._settings, self._callback = operator, settings, callback
        self._team, self._history = Team(operator, settings), History()
        first = self._check(operator.feasible(start))
        if not first.is_finite:
            raise ValueError("the operator gives NaN or infinity at the first iterate")
        self._watch = Watch(first, self._unit(first), settings.tol)
        self._record(first, 0.0)

    def run(self) -> Result:
        watch, settings = self._watch, self._settings
        while not watch.has_converged:
            if watch.sweeps >= settings.max_iter:
                return self._result(watch.best, "it has reached max_iter")
            if reason := watch.reason_to_give_up():
                return self._result(watch.best, reason)
            self._leg(min(settings.check_every or watch.leg, settings.max_iter - watch.sweeps))
        point = watch.point
        slack = math.sqrt(max(settings.tol, 1e-16)) * watch.unit
        # A relaxed update only ever approaches a zero.
        exact = point._replace(x=np.where(point.image == 0, 0.0, point.x))
        return self._result(exact, self._operator.objection(point.x, slack))

    def _leg(self, sweeps: int) -> None:
        last, pace = self._watch.point, self._team.pace(self._watch.caution)
        point = self._check(self._team.advance(last.x, last.cache, sweeps, pace))
        self._watch.judge(point, sweeps)
        self._record(point, pace.share)

    def _check(self, x: Floats) -> Point:
        """Trust nothing that the agents kept: compute the cache and the residual afresh."""
        operator = self._operator
        if not np.isfinite(x).all():
            return Point(x, x, x, math.inf, None)
        cache = operator.cache(x)
        image = self._team.image(x, cache)
        distance = float(np.linalg.norm(operator.weigh(image - x)))
        return Point(x, cache, image, distance, operator.objective(x, cache))

    def _unit(self, first: Point) -> float:
        """Give the length that `tol` is a share of. A good start must not make it any harder."""
        if self._settings.from_start:
            return first.distance or 1.0
        zero = self._operator.feasible(np.zeros_like(first.x))
        origin = first if np.array_equal(zero, first.x) else self._check(zero)
        return origin.distance if 0 < origin.distance < math.inf else first.distance or 1.0

    def _record(self, point: Point, step: float) -> None:
        watch, seconds = self._watch, time.perf_counter() - self._started
        residual = point.distance / watch.unit if point.is_finite else math.inf
        check = Check(watch.sweeps, seconds, residual, point.objective, step, self._team.delay)
        self._history.append(check)
        if self._callback is not None:
            self._callback(self._operator.solution(watch.point.x.copy()), check)

    def _result(self, point: Point, failure: str | None) -> Result:
        team, sweeps, residual = self._team, self._watch.sweeps, point.distance / self._watch.unit
        state = f"the residual is {residual:.2g} after {sweeps:,} sweeps"
        message = f"did not converge, as {failure}; {state}" if failure else f"converged: {state}"
        answer = self._operator.solution(point.x), not failure, message, residual, sweeps, point.x
        return Result(*answer, self._history, team.delays, team.lags, team.restarts)
