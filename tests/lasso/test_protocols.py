"""The solvers know losses and penalties only by their protocols."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from lasso.compiled import method
from lasso.designs import Design
from lasso.losses import Logistic
from lasso.penalties import L1, GroupL1
from lasso.solvers import SOLVERS, Monitor
from lasso.solvers.problem import Problem
from tests.lasso.oracle import problem


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("density", [None, 0.4])
def test_a_loss_that_is_not_quadratic(solver, density):
    X, y = problem(150, 12, density=density)
    labels = (y > np.median(y)).astype(float)
    task = Problem.of(Design.of(X), Logistic(labels, np.full(150, 1 / 150)), L1(0.02), True)
    point = SOLVERS[solver](task).solve(task, task.origin, Monitor(task, 1e-8, 10_000))
    peer = LogisticRegression(C=1 / 3, l1_ratio=1, solver="saga", tol=1e-10, max_iter=10**5)
    np.testing.assert_allclose(point.w, peer.fit(X, labels).coef_[0], atol=1e-5)


@pytest.mark.parametrize("positive", [False, True])
def test_a_groups_derivatives_match_finite_differences(positive):
    penalty = GroupL1([0.5, 2, 1], [3, 2, 2], 0.3, positive=positive).sized(7)
    penalty = penalty._replace(ridge=np.array([0.1, 0, 3]))
    w = np.array([1, 0, 2 if positive else -2, 0, 0, 0.5, 3.0])
    moving, group_of = w != 0, np.repeat([0, 1, 2], [3, 2, 2])
    face, steps = penalty.face(w), 1e-6 * np.eye(7)[moving]
    slopes = [(penalty.value(w + step) - penalty.value(w - step)) / 2e-6 for step in steps]
    bends = np.array([(penalty.face(w + step).gradient - face.gradient) / 1e-6 for step in steps])
    spokes = np.outer(face.spokes, face.spokes) * (group_of == group_of[:, None])
    hessian = np.diag(face.stiffness) - spokes
    np.testing.assert_allclose(face.gradient[moving], slopes, atol=1e-7)
    np.testing.assert_allclose(hessian[moving][:, moving], bends[:, moving], atol=1e-5)


def test_a_compiled_method_does_not_hide_another_tuples_field():
    class WithMethod(NamedTuple):
        size: int

        @method
        def twice(self):
            return 2 * self.size

    class WithField(NamedTuple):
        twice: int

    @numba.njit
    def add(a, b):
        return a.twice() + b.twice

    assert add(WithMethod(3), WithField(10)) == 16
