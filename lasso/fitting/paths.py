"""Solutions along a sequence of alphas."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import skel
from lasso.arrays import Floats, Indices
from lasso.fitting.by_solver import SolverFitter
from lasso.fitting.choice import fitter_for
from lasso.fitting.fitter import Solution
from lasso.inputs.dataset import Dataset
from lasso.inputs.features import Features
from lasso.model import SEPARABLE, shortfall
from lasso.options import Options
from lasso.threads import single_threaded_blas

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Path:
    """The fits at `alphas`, largest first. `coefs` has a row for each and a column per term.

    With more than two classes, its axes are the alphas, the classes and the terms.
    """

    alphas: Floats
    coefs: Floats
    intercepts: Floats
    gaps: Floats
    features: Features
    classes: tuple[Any, ...] = ()
    separable: bool = False
    blurred: bool = False

    @property
    def names(self) -> list[str]:
        """The names of the columns of `table`."""
        names = self.features.names
        return (
            [f"{k}: {name}" for k in self.classes for name in names]
            if self.coefs.ndim > 2
            else names
        )

    @property
    def table(self) -> Floats:
        """`coefs`, with the terms of several classes side by side."""
        return self.coefs.reshape(self.alphas.size, -1)

    def shortfall(self, options: Options) -> str | None:
        """A warning for the user, if a fit stopped before the gap had closed."""
        if self.separable:
            return SEPARABLE
        return shortfall(float(self.gaps.max()), self.blurred, options, "a fit on the path")

    def order_of_entry(self) -> tuple[Indices, Indices]:
        """The terms that are ever used, first come first, and the step at which each enters."""
        used = self.table != 0
        terms = np.flatnonzero(used.any(axis=0))
        steps = used[:, terms].argmax(axis=0)
        order = np.argsort(steps, kind="stable")
        return terms[order], steps[order]

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, by alpha and by term."""
        import pandas as pd

        return pd.DataFrame(self.table, pd.Index(self.alphas, name="alpha"), self.names)

    def plot(self, ax: Any = None, *, labels: int = 10) -> Any:
        """Draw the coefficients against alpha, and name the first `labels` to enter."""
        from lasso.plots import plot_path

        return plot_path(self, ax, labels)


@single_threaded_blas()
def fit_path(data: Dataset, options: Options) -> Path:
    """Solve at the options' `alphas`. They are dealt out in turn, so workers finish together."""
    fitter = fitter_for(data, options, n_solves=options.n_alphas)
    alphas, design = fitter.grid(), data.design
    workers = skel.current().workers if isinstance(fitter, SolverFitter) else 1
    if workers == 1 or design.is_small or not design.in_memory or alphas.size < 4 * workers:
        solutions = list(fitter.walk(alphas))
    else:
        farm = skel.farm(_walk, batch=1, using={"fitter": skel.share(fitter)})
        hands = farm.run(alphas[first::workers] for first in range(workers))
        solutions = [hands[k % workers][k // workers] for k in range(alphas.size)]
    coefs = np.zeros((alphas.size, *data.coef_shape))
    for coef, solution in zip(coefs, solutions, strict=True):
        coef.ravel()[solution.support] = solution.values
    intercepts = np.array([one.intercept for one in solutions])
    gaps = np.array([one.gap for one in solutions])
    troubles = solutions[-1].separable, solutions[gaps.argmax()].blurred
    return Path(alphas, coefs, intercepts, gaps, data.features, data.target.levels, *troubles)


@single_threaded_blas()
def _walk(alphas: Floats, fitter: SolverFitter) -> list[Solution]:
    return list(fitter.walk(alphas))
