"""Fitting linear models, beside scikit-learn, skglm, celer, adelie and LIBLINEAR."""

from __future__ import annotations

import functools
import json
import math
import subprocess
from dataclasses import replace

from scipy import sparse

from benchmarks import ROOT
from benchmarks.interfaces import through
from benchmarks.linear import ours
from benchmarks.linear.rows import CONTESTS, LASSO, LOGISTIC, MORE_LASSO, MORE_LOGISTIC
from benchmarks.race import Outcome, Row, row

# The peers are given an array in memory, whatever form skelmine gets.
LASSO_FORMS = [
    ("442 x 10/30", "pandas"),
    ("400,000 x 40/50", "pandas"),
    ("400,000 x 40/50", "Dask array"),
    ("2,500 x 1,200/300", "Dask array"),
]
LOGISTIC_FORMS = [
    ("569 x 30, 2 classes/l2", "pandas"),
    ("80,000 x 60, 2 classes/l2", "pandas"),
    ("80,000 x 60, 2 classes/l2", "Dask array"),
    ("covtype/l2+b", "Dask array"),
]
SPARSE = ("sd", "gd", "text", "multiclass", "small_sparse", "30,000")


def tables(peers: str | None) -> dict[str, list[Row]]:
    def rows(names: object, forms: list[tuple[str, str]]) -> list[Row]:
        plain = [(name, "sparse" if name.startswith(SPARSE) else "NumPy") for name in names]
        return [row(name, form, contest, name, form, peers) for name, form in [*plain, *forms]]

    return {
        "lasso": rows(LASSO, []),
        "more lasso": rows(MORE_LASSO, LASSO_FORMS),
        "logistic": rows(LOGISTIC, []),
        "more logistic": rows(MORE_LOGISTIC, LOGISTIC_FORMS),
    }


def contest(name: str, interface: str, peers: str | None, seed: int) -> Outcome:
    seconds = _our_seconds(name, interface, seed)
    if seconds == math.inf:
        raise SystemExit(f"skelmine missed the accuracy on {name}")
    return Outcome(seconds, _their_seconds(peers, name, seed) if peers else {})


def _our_seconds(name: str, interface: str, seed: int) -> float:
    problem = CONTESTS[name]
    data, function = problem.data(seed), getattr(ours, problem.ours.function)
    assert sparse.issparse(data.X) == (interface == "sparse")
    if interface in ("NumPy", "sparse"):
        return problem.seconds(function, problem.ours, data)
    with through(interface, data.X) as X:
        question = problem.ask(data)
        return problem.seconds(
            lambda *_: function(replace(data, X=X), question), problem.ours, data
        )


def _their_seconds(python: str, name: str, seed: int) -> dict[str, float]:
    """The lasso's peers share a process, since skglm compiles again in each.

    The logistic ones do not: LIBLINEAR takes up to twice as long after the others have run.
    """
    if name in LASSO | MORE_LASSO:
        return _ask(_lasting_server(python), name, seed)
    with _server(python) as server:
        return _ask(server, name, seed)


def _ask(server: subprocess.Popen, name: str, seed: int) -> dict[str, float]:
    print(json.dumps([name, seed]), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def _server(python: str) -> subprocess.Popen:
    """It ends when its input closes."""
    command, pipe = [python, "-m", "benchmarks.linear.peers"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT)


_lasting_server = functools.cache(_server)
