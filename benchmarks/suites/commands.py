"""The commands as whole processes, beside scripts that do the same job in Python and in R."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from benchmarks import ROOT, c50
from benchmarks.race import Outcome, Row, race, row
from benchmarks.tables import adult, loans
from benchmarks.timing import once

IN_R = (
    "t <- read.csv('{data}', stringsAsFactors = TRUE, na.strings = ''); n <- ncol(t);"
    "summary(C50::C5.0(t[-n], t[[n]], {settings} control = C50::C5.0Control(subset = FALSE)))"
)


def to_regress(table: pd.DataFrame, target: str) -> pd.DataFrame:
    return table[[*table.columns.drop(target), target]]


FILES: dict[str, Callable[[int], pd.DataFrame]] = {
    "adult": lambda seed: adult(),
    "loans": partial(loans, 300_000),
    "hours": lambda seed: to_regress(adult(), "hours-per-week"),
    "salaries": lambda seed: to_regress(loans(300_000, seed), "salary"),
}


@cache
def _folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


@cache
def csv_file(name: str, seed: int) -> Path:
    path = Path(_folder().name, f"{name}.csv")
    FILES[name](seed).to_csv(path, index=False)
    return path


def process(*command: object, **variables: str) -> Callable[[], object]:
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    words, environment = list(map(str, command)), os.environ | variables
    return partial(subprocess.run, words, cwd=ROOT, env=environment, check=True, **silent)


def ours(line: str, *files: object, **variables: str) -> Callable[[], object]:
    program, action, *options = shlex.split(line)
    return process(sys.executable, "-m", program, action, *files, *options, **variables)


def script(*arguments: object) -> Callable[[], object]:
    return process(sys.executable, "-m", "benchmarks.peer_command", *arguments)


def fit(line: str, name: str, job: str | None, in_r: str | None, seed: int) -> Outcome:
    data = csv_file(name, seed)
    peers = {"pandas and scikit-learn": script(job, data)} if job else {}
    if in_r is not None and c50.INSTALLED:
        peers["R and C5.0"] = process("Rscript", "-e", IN_R.format(data=data, settings=in_r))
    return race(ours(line, data), peers, budget=2.5)


def saved(program: str, name: str, seed: int) -> Path:
    model = csv_file(name, seed).with_suffix(".json")
    ours(f"{program} fit", csv_file(name, seed), "-o", model)()
    return model


def predict(program: str, name: str, seed: int) -> Outcome:
    data, model = csv_file(name, seed), saved(program, name, seed)
    job, dump = "tree" if program == "c45" else "lasso_cv", data.with_suffix(".pickle")
    script(job, data, dump)()
    peers = {"pandas and scikit-learn": script(f"predict_{job}", data, dump)}
    return race(ours(f"{program} predict", model, data), peers, budget=2.5)


def show(program: str, name: str, seed: int) -> Outcome:
    return race(ours(f"{program} show", saved(program, name, seed)))


def start(line: str, seed: int) -> Outcome:
    return race(ours(line))


def importing(statement: str, peer: str, seed: int) -> Outcome:
    theirs = process(sys.executable, "-c", f"import {peer}")
    return race(process(sys.executable, "-c", statement), {f"`{peer}`": theirs}, budget=2)


def first_run(line: str, name: str, seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as empty:
        return Outcome(once(ours(line, csv_file(name, seed), NUMBA_CACHE_DIR=empty)))


def fitting(line: str, name: str, job: str | None, in_r: str | None = None) -> Row:
    return row(f"`{line}`, {name}", "command", fit, line, name, job, in_r)


ROWS = [
    fitting("c45 fit", "adult", "tree", ""),
    fitting("c45 fit", "loans", "tree", ""),
    fitting("c45 fit --memory-limit 2GB", "loans", None, ""),
    fitting("c45 fit --boost 10", "adult", None, "trials = 10,"),
    fitting("c45 rules", "adult", None, "rules = TRUE,"),
    fitting("c45 cv", "adult", "folds"),
    fitting("lasso fit", "hours", "lasso_cv"),
    fitting("lasso fit", "salaries", "lasso_cv"),
    fitting("lasso fit --alpha 0.001 --l1-ratio 0", "adult", "logistic"),
    fitting("lasso fit", "adult", None),
    fitting("lasso path", "hours", "path"),
    *(
        row(f"`{program} {action.__name__}`, {name}", "command", action, program, name)
        for program, action, name in [
            ("c45", predict, "adult"),
            ("c45", predict, "loans"),
            ("c45", show, "adult"),
            ("lasso", predict, "hours"),
            ("lasso", predict, "salaries"),
            ("lasso", show, "hours"),
        ]
    ),
    *(row(f"`{line}`", "command", start, line) for line in ("c45 --help", "lasso --help")),
    *(
        row(f"`{statement}`", "Python", importing, statement, peer)
        for statement, peer in [
            ("from skel import farm", "joblib"),
            ("from c45 import C45Classifier", "sklearn.tree"),
            ("from lasso import Lasso", "sklearn.linear_model"),
        ]
    ),
    *(
        row(f"`{line}`, {name}, first run, which compiles", "command", first_run, line, name)
        for line, name in [("c45 fit", "adult"), ("lasso fit", "hours"), ("lasso fit", "adult")]
    ),
]
