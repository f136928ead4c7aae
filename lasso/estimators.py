"""scikit-learn estimators: thin adapters over `fit_model`. docs/lasso.md lists the parameters."""

from __future__ import annotations

import warnings
from dataclasses import KW_ONLY, dataclass, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.utils.validation import check_is_fitted

import skel
from lasso.arrays import Floats
from lasso.fitting.fit import fit_model
from lasso.fitting.paths import Path, fit_path
from lasso.inputs.dataset import Dataset
from lasso.inputs.families import REGRESSION, Family
from lasso.model import LinearModel
from lasso.options import Options
from skel.mining.in_parts import part_by_part
from skel.tables import Schema

if TYPE_CHECKING:
    import pandas as pd

_OPTION_NAMES = [field.name for field in fields(Options)]


# Dataclasses write the constructors that scikit-learn inspects, each parameter being named once.
@dataclass(eq=False, repr=False, kw_only=True)
class LinearEstimator(BaseEstimator):
    """What all the estimators share. Parameters that are named in `Options` go there."""

    fit_intercept: bool = True
    standardize: bool = False
    positive: bool = False
    penalty_weights: Any = None
    tol: float = 1e-6
    max_iter: int | None = None
    solver: str = "auto"
    staleness: int | None = 8
    split: str = "auto"
    n_jobs: int | None = None

    _penalty: ClassVar[str] = "elastic-net"
    _family: ClassVar[Family] = REGRESSION

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to an array, a sparse matrix, a frame, a Dask collection or `ColumnBlocks`.

        `X` may also be the path of a folder, a glob or a large file. For those, and for a Dask
        frame, `y` and `sample_weight` may name columns.
        """
        options = self._options()
        start = getattr(self, "coef_", None) if getattr(self, "warm_start", False) else None
        with skel.limit(self.n_jobs):
            data = self._dataset(X, y, sample_weight)
            self._adopt(fit_model(data, self._suited(options, data), start))
        _warn(self._model.shortfall())
        return self

    def coefficients(self) -> pd.DataFrame:
        """Return a row for each term, with its column and its coefficient in the original units."""
        return self.model_.coefficients()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, for `lasso.load` and the `lasso` command."""
        from lasso.model_file import save_model

        save_model(self.model_, path)

    @property
    def model_(self) -> LinearModel:
        """The fitted model, free of scikit-learn. It follows changes to `coef_`."""
        check_is_fitted(self)
        return replace(self._model, coef=self.coef_, intercept=self.intercept_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _schema(self) -> Schema:
        return self.model_.features.schema

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTION_NAMES if hasattr(self, name)}

    def _options(self) -> Options:
        given = self._settings()
        if given.get("alpha", 0) is None:
            raise ValueError(f"alpha must be a number; {type(self).__name__}CV chooses one")
        return Options(penalty=self._penalty, **given)

    def _suited(self, options: Options, data: Dataset) -> Options:
        """Fill in the options that depend on the data."""
        return options

    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            message = "A column-vector y was passed when a 1d array was expected"
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        return Dataset.of(X, y, sample_weight, self.split, self._family)

    def _adopt(self, model: LinearModel) -> Self:
        self._model = model
        self.coef_, self.intercept_ = model.coef, model.intercept
        self.dual_gap_, self.n_iter_, self.history_ = model.gap, model.iterations, model.history
        self.n_features_in_ = model.features.n_columns
        self.__dict__.pop("feature_names_in_", None)
        if model.features.schema:
            self.feature_names_in_ = np.array(model.features.column_names, dtype=object)
        return self


class _Regressor(RegressorMixin, LinearEstimator):
    @part_by_part(lambda self: np.empty(0))
    def predict(self, X: Any) -> Floats:
        """Predict the target. A frame's columns are matched by name."""
        return self.model_.predict(X, type(self).__name__)


@dataclass(eq=False, repr=False)
class _AtAlpha(_Regressor):
    alpha: float = 1.0
    _: KW_ONLY
    warm_start: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class _CrossValidated(_Regressor):
    alphas: Any = 100
    eps: float = 1e-3
    cv: Any = 5
    rule: str = "min"

    def _adopt(self, model: LinearModel) -> Self:
        assert model.validation is not None
        ratios, alphas, errors, _ = model.validation
        self.alpha_, self.l1_ratio_ = model.options.alpha, model.options.l1_ratio
        self.alphas_ = alphas[0] if ratios.size == 1 or np.ndim(self.alphas) else alphas
        self.mse_path_ = errors[0] if ratios.size == 1 else errors
        return super()._adopt(model)


class Lasso(_AtAlpha):
    """Minimise `|y - Xw - b|^2 / 2n + alpha * |w|_1`.

    >>> Lasso(0.5).fit([[2, 0], [2, 2], [0, 2], [0, 0]], [5, 7, 3, 1]).coef_.round(9).tolist()
    [1.5, 0.5]
    """


@dataclass(eq=False, repr=False)
class ElasticNet(_AtAlpha):
    """Least squares with `alpha * (l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2)`."""

    l1_ratio: float = 0.5


@dataclass(eq=False, repr=False)
class GroupLasso(_AtAlpha):
    """Least squares with `alpha * sum of sqrt(size) * |w_g|`, given a group for each column."""

    groups: Any = None
    _penalty = "group"


@dataclass(eq=False, repr=False)
class SparseGroupLasso(_AtAlpha):
    """The lasso's penalty times `l1_ratio`, plus the group lasso's times `1 - l1_ratio`."""

    l1_ratio: float = 0.5
    groups: Any = None
    _penalty = "sparse-group"


class LassoCV(_CrossValidated):
    """`Lasso`, with `alpha_` chosen by cross-validation."""


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNetCV(_CrossValidated):
    """`ElasticNet`, with `alpha_` and, from a list, `l1_ratio_` chosen by cross-validation."""

    l1_ratio: Any = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class GroupLassoCV(_CrossValidated):
    """`GroupLasso`, with `alpha_` chosen by cross-validation."""

    groups: Any = None
    _penalty = "group"


@dataclass(eq=False, repr=False, kw_only=True)
class SparseGroupLassoCV(_CrossValidated):
    """`SparseGroupLasso`, with `alpha_` and `l1_ratio_` chosen as in `ElasticNetCV`."""

    l1_ratio: Any = 0.5
    groups: Any = None
    _penalty = "sparse-group"


_CLASSES: dict[str, tuple[type[LinearEstimator], type[LinearEstimator]]] = {
    "lasso": (Lasso, LassoCV),
    "elastic-net": (ElasticNet, ElasticNetCV),
    "group": (GroupLasso, GroupLassoCV),
    "sparse-group": (SparseGroupLasso, SparseGroupLassoCV),
}


def path(
    estimator: LinearEstimator,
    X: Any,
    y: Any,
    alphas: Any = 100,
    *,
    eps: float = 1e-3,
    sample_weight: Any = None,
) -> Path:
    """Fit the estimator's model at many alphas, each starting from its neighbour.

    `alphas` lists them, or counts them from the least that leaves every coefficient zero down to
    `eps` times that. The estimator itself is not changed.
    """
    options = replace(estimator._options(), alpha=1.0, alphas=alphas, eps=eps)
    with skel.limit(estimator.n_jobs):
        found = fit_path(estimator._dataset(X, y, sample_weight), options)
    _warn(found.shortfall(options))
    return found


def load(path: str | PathLike[str]) -> LinearEstimator:
    """Read a model file as a fitted estimator."""
    from lasso.model_file import load_model

    model = load_model(path)
    options, ratios = model.options, [model.options.l1_ratio]
    if model.validation is not None:
        ratios = model.validation.l1_ratios.tolist()
    name = "lasso" if options.penalty == "elastic-net" and ratios == [1] else options.penalty
    estimator = _CLASSES[name][model.validation is not None]()
    given = vars(options) | {"l1_ratio": ratios if len(ratios) > 1 else ratios[0]}
    if model.is_logistic:
        from lasso.logistic.estimators import classifier_for

        estimator, more = classifier_for(model)
        given |= more
    estimator.set_params(**{key: given[key] for key in given.keys() & estimator.get_params()})
    return estimator._adopt(model)


def _warn(message: str | None) -> None:
    if message:
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
