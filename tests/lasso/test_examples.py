import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import lasso
from tests.lasso.oracle import problem

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["lasso", "group_lasso"])
def test_the_short_programs_find_the_estimators_answer(name):
    path = EXAMPLES / f"{name}_from_skeletons.py"
    X, y = problem(100, 12)
    groups = np.arange(12) // (1 if name == "lasso" else 3)
    arguments = {} if name == "lasso" else {"groups": groups}
    found = runpy.run_path(str(path))[name](X, y, alpha=0.3, **arguments)
    expected = lasso.GroupLasso(0.3, groups, fit_intercept=False).fit(X, y).coef_
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert len(path.read_text().splitlines()) < 30


def test_the_convergence_plot_shows_three_solvers_closing_the_gap(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "plot.png")])
    gaps = runpy.run_path(str(EXAMPLES / "lasso_convergence.py"))["axes"][1]
    assert [line.get_ydata()[-1] <= 1e-6 for line in gaps.lines] == [True] * 3
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
