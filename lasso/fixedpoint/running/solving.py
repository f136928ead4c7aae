"""The search for a fixed point: legs of coordinate updates, with a check after each."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
from scipy.linalg import norm

import skel
from lasso.arrays import Floats
from lasso.fixedpoint.inputs import vector
from lasso.fixedpoint.operators import Operator
from lasso.fixedpoint.running.results import Check, History, NotConverged, Result
from lasso.fixedpoint.running.settings import Settings
from lasso.fixedpoint.running.team import Team
from lasso.fixedpoint.running.watch import Point, Watch
from lasso.threads import single_threaded_blas

Callback = Callable[[Floats, Check], object]

_HORIZON = 1_000_000  # sweeps
_EVEN = 1e-3  # the share by which a residual may differ and still count as the same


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
        tol: Stop once `|x - Tx|` is this share of what it is at zero, both at the default step.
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
        self._standard = operator.standard()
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
                return self._failure("it has reached max_iter")
            last, pace = watch.point, self._team.pace(watch.caution)
            sweeps = min(settings.check_every or watch.leg, settings.max_iter - watch.sweeps)
            point = self._check(self._team.advance(last.x, last.cache, sweeps, pace))
            watch.judge(point, sweeps)
            self._record(point, pace.share)
            if watch.has_converged:
                break
            if self._drifts(last, watch.point, sweeps, pace.share):
                return self._failure("there is no fixed point, or the step is far too short")
            if reason := watch.reason_to_give_up():
                return self._failure(reason)
        return self._success(watch.point)

    def _check(self, x: Floats) -> Point:
        """Trust nothing that the agents kept: compute the cache and the residual afresh."""
        operator = self._operator
        if not np.isfinite(x).all():
            return Point(x, x, x, math.inf, None, math.inf)
        cache = operator.cache(x)
        image = self._team.image(x, cache)
        error = distance = self._length(image - x)
        if self._standard is not operator:
            error = self._error(operator.as_standard(x))
        return Point(x, cache, image, distance, operator.objective(x, cache), error)

    def _length(self, change: Floats) -> float:
        return float(norm(self._operator.weigh(change), check_finite=False))  # cannot underflow

    def _error(self, standard_x: Floats) -> float:
        return self._length(self._standard(standard_x) - standard_x)

    def _unit(self, first: Point) -> float:
        """Give the length that `tol` is a share of. A good start must not make it any harder."""
        zero = self._operator.feasible(np.zeros_like(first.x))
        is_known = self._standard is self._operator and np.array_equal(zero, first.x)
        unit = first.error if is_known or self._settings.from_start else self._error(zero)
        return unit if 0 < unit < math.inf else first.error or 1.0

    def _drifts(self, last: Point, point: Point, sweeps: int, share: float) -> bool:
        """Whether the iterate moves so evenly that, far ahead, its residual is still the same."""
        move, slack = point.x - last.x, _EVEN * point.distance
        is_even = abs(point.distance - last.distance) <= slack
        if not (is_even and self._length(move) >= share * point.distance):  # or it goes round
            return False
        reach = max(self._settings.max_iter, _HORIZON) / sweeps
        ahead = self._check(self._operator.feasible(point.x + reach * move))
        return self._length((ahead.image - ahead.x) - (point.image - point.x)) <= slack

    def _record(self, point: Point, step: float) -> None:
        watch, seconds = self._watch, time.perf_counter() - self._started
        residual = point.error / watch.unit if point.is_finite else math.inf
        check = Check(watch.sweeps, seconds, residual, point.objective, step, self._team.delay)
        self._history.append(check)
        if self._callback is not None:
            self._callback(self._operator.solution(watch.point.x.copy()), check)

    def _success(self, point: Point) -> Result:
        """Give the answer that the check has vouched for, unless something speaks against it."""
        standard, x, image = self._standard, point.x, point.image
        if standard is not self._operator:
            image = standard(x := self._operator.as_standard(x))
        slack = math.sqrt(max(self._settings.tol, 1e-16)) * self._watch.unit
        failure = standard.objection(x, slack)
        if self._length(np.spacing(x)) > slack:
            failure = "x is so large, or the step so short, that rounding hides the residual"
        exact = np.where(image == 0, 0.0, x)  # a relaxed update only ever approaches a zero
        return self._result(standard.solution(exact), point, failure)

    def _failure(self, reason: str) -> Result:
        best = self._watch.best
        return self._result(self._operator.solution(best.x), best, reason)

    def _result(self, solution: Floats, point: Point, failure: str | None) -> Result:
        team, sweeps, residual = self._team, self._watch.sweeps, point.error / self._watch.unit
        state = f"the residual is {residual:.2g} after {sweeps:,} sweeps"
        message = f"did not converge, as {failure}; {state}" if failure else f"converged: {state}"
        answer = solution, not failure, message, residual, sweeps, point.x
        return Result(*answer, self._history, team.delays, team.lags, team.restarts)
