"""Solutions along a sequence of alphas."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import skel
from lasso.arrays import Floats, Indices
from lasso.dataset import Dataset
from lasso.features import Features
from lasso.fitter import Fitter, Solution
from lasso.options import Options
from lasso.threads import single_threaded_blas

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Path:
    """The fits at `alphas`, largest first. `coefs` has a row for each and a column per term."""

    alphas: Floats
    coefs: Floats
    intercepts: Floats
    gaps: Floats
    features: Features

    @property
    def names(self) -> list[str]:
        return self.features.names

    def order_of_entry(self) -> tuple[Indices, Indices]:
        """The terms that are ever used, first come first, and the step at which each enters."""
        used = self.coefs != 0
        terms = np.flatnonzero(used.any(axis=0))
        steps = used[:, terms].argmax(axis=0)
        order = np.argsort(steps, kind="stable")
        return terms[order], steps[order]

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, by alpha and by term."""
        import pandas as pd

        return pd.DataFrame(self.coefs, pd.Index(self.alphas, name="alpha"), self.names)

    def plot(self, ax: Any = None, *, labels: int = 10) -> Any:
        """Draw the coefficients against alpha, and name the first `labels` to enter."""
        from lasso.plots import plot_path

        return plot_path(self, ax, labels)


@single_threaded_blas()
def fit_path(data: Dataset, options: Options) -> Path:
    """Solve at the options' `alphas`. They are dealt out in turn, so workers finish together."""
    fitter = Fitter(data, options, n_solves=options.n_alphas)
    alphas, design = fitter.grid(), fitter.problem.design
    workers = skel.current().workers
    if workers == 1 or design.is_small or not design.in_memory or alphas.size < 4 * workers:
        solutions = list(fitter.walk(alphas))
    else:
        farm = skel.farm(_walk, batch=1, using={"fitter": skel.share(fitter)})
        hands = farm.run(alphas[first::workers] for first in range(workers))
        solutions = [hands[k % workers][k // workers] for k in range(alphas.size)]
    coefs = np.zeros((alphas.size, design.shape[1]))
    for coef, solution in zip(coefs, solutions, strict=True):
        coef[solution.support] = solution.values
    intercepts, gaps = np.array([(one.intercept, one.gap) for one in solutions]).T
    return Path(alphas, coefs, intercepts, gaps, data.features)


@single_threaded_blas()
def _walk(alphas: Floats, fitter: Fitter) -> list[Solution]:
    return list(fitter.walk(alphas))
