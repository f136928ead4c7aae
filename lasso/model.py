"""A fitted linear model. It needs neither scikit-learn nor numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from lasso.arrays import Floats, Matrix
from lasso.column_blocks import ColumnBlocks
from lasso.history import History
from lasso.inputs.features import Features
from lasso.inputs.matrices import is_on_workers, require_finite
from lasso.options import Options
from skel.tables import CATEGORICAL, Column

if TYPE_CHECKING:
    import pandas as pd

    from skel.tables import Table

_CHUNK_ENTRIES, _FEW_ROWS = 1 << 17, 32
SEPARABLE = (
    "the classes are separable, wholly or in part, by terms that have no penalty: under such "
    "separation no finite coefficients are best, and those found are arbitrarily large; add a "
    "penalty, with a finite C or an alpha above 0"
)
_BLURRED = (
    "a few rows are far larger than the rest, or columns are nearly copies, so rounding blurs the "
    "sums that workers make of a large table; correct or drop those, or load the table into memory"
)


class Validation(NamedTuple):
    """What cross-validation tried and found."""

    l1_ratios: Floats
    alphas: Floats  # l1_ratios x alphas, largest first
    errors: Floats  # l1_ratios x alphas x folds
    worst_gap: float

    @property
    def standard_errors(self) -> Floats:
        """The standard errors of the means over the folds."""
        return self.errors.std(axis=2) / np.sqrt(max(self.errors.shape[2] - 1, 1))

    def choose(self, rule: str) -> tuple[int, int]:
        """The place of the least error or, by "1se", of the largest alpha nearly as good."""
        means = self.errors.mean(axis=2)
        ratio, best = divmod(int(means.argmin()), means.shape[1])
        slack = self.standard_errors[ratio, best] if rule == "1se" else 0.0
        return ratio, int((means[ratio] <= means[ratio, best] + slack).argmax())


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Coefficients, the terms that they belong to, and how they were found."""

    features: Features
    target: Column
    options: Options  # with the alpha and l1_ratio that were used
    coef: Floats  # by term, in the original units; beyond two classes, by class and term
    intercept: Any  # a number, or one for each of those classes
    gap: float
    iterations: int
    history: History  # empty once saved and loaded
    validation: Validation | None = None
    total_weight: float = 1.0  # of the training rows
    separable: bool = False
    blurred: bool = False  # whether it or the worst of its folds was; see `Solution`

    @property
    def is_logistic(self) -> bool:
        """Whether the target is a class."""
        return self.target.kind == CATEGORICAL

    @property
    def C(self) -> float:
        """A logistic model's alpha, as scikit-learn states it."""
        return 1 / (self.options.alpha * self.total_weight) if self.options.alpha else np.inf

    def predict(self, X: Any, owner: str = "the model") -> Floats:
        """The score `x·w + b` of each row."""
        if is_on_workers(X):
            return np.concatenate(X.map(_score_block, self))
        if isinstance(X, ColumnBlocks):
            return X.times(self.coef.T) + self.intercept
        numbers = self.features.plain_frame(X)
        if numbers is not None and np.isfinite(scores := self._product(numbers)).all():
            return scores
        return self.scores(self.features.read(X, owner))

    def coefficients(self) -> pd.DataFrame:
        """A row for each term, with its column and its coefficient in the original units."""
        import pandas as pd

        columns = np.array(self.features.column_names, dtype=object)[self.features.sources]
        index = pd.Index(self.features.names, name="term")
        tables = [
            pd.DataFrame({"column": columns, "coefficient": coef}, index)
            for coef in np.atleast_2d(self.coef)
        ]
        by_class = dict(zip(self.target.levels, tables, strict=False))
        table = pd.concat(by_class, names=["class"]) if len(tables) > 1 else tables[0]
        with np.errstate(over="ignore"):
            return table.assign(odds_ratio=np.exp(table.coefficient)) if self.is_logistic else table

    def shortfall(self) -> str | None:
        """A warning for the user, if a fit stopped before the gap had closed."""
        if self.separable:
            return SEPARABLE
        in_folds = self.validation.worst_gap if self.validation else 0.0
        return shortfall(self.gap, self.blurred, self.options) or shortfall(
            in_folds, self.blurred, self.options, "a fold's fit"
        )

    def scores(self, rows: Table | Matrix) -> Floats:
        """As `predict`, for a table of the model's schema or a matrix of its terms."""
        if not hasattr(rows, "shape"):
            return self.features.times(rows, self.coef.T) + self.intercept
        if not np.isfinite(scores := self._product(rows)).all():
            require_finite(rows)
        return scores

    def _product(self, matrix: Matrix) -> Floats:
        with np.errstate(invalid="ignore"):
            if sparse.issparse(matrix) or matrix.dtype == np.float64:
                scores = matrix @ self.coef.T
            else:  # the product converts its input, so it gets a little at a time
                scores = np.empty((len(matrix), *self.coef.shape[:-1]))
                height = _CHUNK_ENTRIES // self.coef.size  # so BLAS stays on one core and its cache
                if height < _FEW_ROWS:  # they would not repay reading the coefficients
                    height = 1 + _CHUNK_ENTRIES // matrix.shape[1]
                for top in range(0, len(matrix), height):
                    rows = slice(top, top + height)
                    np.matmul(matrix[rows].astype(float), self.coef.T, out=scores[rows])
        scores += self.intercept
        return scores


def _score_block(block: Any, model: LinearModel) -> Floats:
    from lasso.inputs.parts import table_of

    return model.scores(table_of(block, model.features))


def shortfall(gap: float, blurred: bool, options: Options, what: str = "the fit") -> str | None:
    """A warning that names the cure, if `gap` is above the options' `tol`."""
    if gap <= options.tol:
        return None
    cure = "raise tol" if options.max_iter is None else f"raise max_iter from {options.max_iter}"
    cure += "" if options.solver == "auto" else ', or use the solver "auto"'
    return (
        f"{what} did not converge: it stopped at a duality gap of {gap:.3g}, "
        f"and tol is {options.tol:.3g}; {_BLURRED if blurred else cure}"
    )
