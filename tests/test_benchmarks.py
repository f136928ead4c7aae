"""The benchmark runs, its checks can fail, and the manual holds all of its rows."""

import importlib
import math
import pkgutil
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet

import benchmarks.studies
from benchmarks import report
from benchmarks.__main__ import all_tables, main
from benchmarks.linear import checks, workloads
from benchmarks.linear.contest import Entrant
from benchmarks.linear.rows import CONTESTS
from benchmarks.race import Outcome, Row


def test_a_row_of_each_kind_runs(capsys):
    main(["50 x 10/30", "files: Adult, 50 rows", "`farm`, 2 tiny items, threads"])
    printed = capsys.readouterr().out
    assert printed.count("| Work |") == 3
    assert "| 50 x 10/30 | NumPy |" in printed


@pytest.mark.parametrize(
    "study", list(pkgutil.iter_modules(benchmarks.studies.__path__)), ids=lambda s: s.name
)
def test_the_studies_import(study):
    if study.name == "dask_ml_peer":
        pytest.importorskip("dask_ml")
    assert importlib.import_module(f"benchmarks.studies.{study.name}").__doc__


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_gap_vanishes_at_scikit_learns_answer_and_nowhere_near_it(l1_ratio):
    data = replace(workloads.weighted(workloads.WORKLOADS["50 x 10"](0)), l1_ratio=l1_ratio)
    alpha = checks.alpha_max(data) / 10
    peer = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-14).fit(data.X, data.y, data.weights)
    assert abs(checks.gap(data, checks.Fit(alpha, peer.coef_, peer.intercept_))) < 1e-10
    assert checks.gap(data, checks.Fit(alpha, peer.coef_ * 1.01, peer.intercept_)) > 1e-5


def test_a_wrong_answer_gets_no_time():
    contest = CONTESTS["50 x 10/30"]

    def zeros(data, alphas, tol):
        return [checks.Fit(alphas[0], np.zeros(10), data.y.mean())]

    assert contest.seconds(zeros, Entrant("zeros", tol=1.0), contest.data(0)) == math.inf


def test_a_table_ranks_rows_against_the_fastest_peer_and_marks_losses(tmp_path):
    results = [
        (Row("wins", "NumPy", None), Outcome(0.001, {"slow": 0.5, "quick": 0.008})),
        (Row("loses", "Dask", None), Outcome(2.0, {"quick": 1.0})),
    ]
    page = shutil.copy(report.PAGE, tmp_path / "page.md")
    report.publish({"trees": report.table(results)}, page)
    assert (
        "| loses | Dask | 2.00 s | quick | 1.00 s | **0.50** |\n"
        "| wins | NumPy | 1.00 ms | quick | 8.00 ms | 8.0 |\n"
        "| *Geometric mean* |  |  |  |  | 2.0 |\n<!-- end -->"
    ) in page.read_text(encoding="utf-8")


def test_the_manual_has_every_row():
    page = report.PAGE.read_text(encoding="utf-8")
    rows = [row for table in all_tables(None).values() for row in table]
    assert [row.work for row in rows if f"| {row.work}" not in page] == []
