"""Logistic regression as scikit-learn estimators. docs/logistic.md lists the parameters."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from lasso.arrays import Floats
from lasso.estimators import LinearEstimator
from lasso.inputs.dataset import Dataset
from lasso.inputs.families import CLASSIFICATION
from lasso.logistic.scores import likeliest, log_probabilities, probabilities
from lasso.model import LinearModel
from lasso.options import Options
from skel.mining.in_parts import each_class, part_by_part
from skel.tables import class_array


@dataclass(eq=False, repr=False, kw_only=True)
class _Classifier(ClassifierMixin, LinearEstimator):
    groups: Any = None
    class_weight: Any = None
    multi_class: str = "multinomial"

    _family = CLASSIFICATION

    @part_by_part(lambda self: np.empty((0, *self.model_.coef.shape[:-1])))
    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class or, with more than two, a score for each class."""
        return self.model_.predict(X, type(self).__name__)

    @part_by_part(lambda self: self.classes_)
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row. A frame's columns are matched by name."""
        scores = self.decision_function(X)
        return self.classes_.take(likeliest(scores))

    @part_by_part(each_class)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, in a column each."""
        return probabilities(self.decision_function(X), self._model.options.multi_class)

    @part_by_part(each_class)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`, which stay finite however sure the model is."""
        return log_probabilities(self.decision_function(X), self._model.options.multi_class)

    @property
    def model_(self) -> LinearModel:
        """The fitted model, which needs no scikit-learn."""
        model = super().model_
        if len(model.coef) > 1:
            return model
        return replace(model, coef=model.coef[0], intercept=float(np.ravel(model.intercept)[0]))

    @property
    def _penalty(self) -> str:  # type: ignore[override]
        return "elastic-net" if self.groups is None else "group"

    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        return super()._dataset(X, y, sample_weight).weighted_by_class(self.class_weight)

    def _adopt(self, model: LinearModel) -> Self:
        super()._adopt(model)
        self.classes_ = class_array(model.target)
        self.coef_, self.intercept_ = np.atleast_2d(model.coef), np.atleast_1d(model.intercept)
        return self


@dataclass(eq=False, repr=False)
class LogisticRegression(_Classifier):
    """Minimise `C * sum of log-loss + l1_ratio * |w|_1 + (1 - l1_ratio) / 2 * |w|^2`.

    With `groups`, a label for each column, `sum of sqrt(size) * |w_g|` stands for `|w|_1`.
    `C=numpy.inf` gives no penalty. The intercept never has one.

    >>> model = LogisticRegression(2.5, l1_ratio=1).fit([[-1], [-1], [1], [1]], list("nnyy"))
    >>> model.predict_proba([[1]]).round(6).tolist()
    [[0.1, 0.9]]
    """

    C: float = 1.0
    l1_ratio: float = 0.0
    _: KW_ONLY
    warm_start: bool = False

    def _suited(self, options: Options, data: Dataset) -> Options:
        return replace(options, alpha=1 / (_checked("C", self.C) * data.total_weight))


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticRegressionCV(_Classifier):
    """`LogisticRegression`, with `C_` and, from a list, `l1_ratio_` chosen by cross-validation.

    `Cs` lists the values to try, or counts them from 1e-4 to 1e4. `alphas`, if given, takes its
    place, and means what it does to `LassoCV`: a count then makes a grid that suits the data.
    """

    Cs: Any = 10
    l1_ratio: Any = 0.0
    l1_ratios: Any = None  # scikit-learn's name for a list of them
    alphas: Any = None
    eps: float = 1e-3
    cv: Any = 5
    scoring: str = "neg_log_loss"
    rule: str = "min"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {
            "l1_ratio": self.l1_ratio if self.l1_ratios is None else self.l1_ratios,
            "alphas": 1 if self.alphas is None else self.alphas,
            "scoring": self.scoring or "neg_log_loss",
        }

    def _suited(self, options: Options, data: Dataset) -> Options:
        if self.alphas is not None:
            return options
        counted = isinstance(self.Cs, Integral) and int(self.Cs) > 0
        Cs = np.logspace(-4, 4, self.Cs) if counted else self.Cs
        if np.ndim(Cs) != 1 or len(Cs) == 0:
            raise ValueError(f"Cs must be a count above 0 or a list of numbers, not {Cs!r}")
        alphas = [1 / (_checked("each of Cs", C) * data.total_weight) for C in Cs]
        return replace(options, alphas=alphas, same_c=True)

    def _adopt(self, model: LinearModel) -> Self:
        assert model.validation is not None
        ratios, alphas, errors, _ = model.validation
        self.alpha_, self.l1_ratio_ = model.options.alpha, model.options.l1_ratio
        self.C_, self.l1_ratios_, self.scores_ = model.C, ratios, -errors.transpose(2, 0, 1)
        self.alphas_ = alphas[0] if (alphas == alphas[0]).all() else alphas
        with np.errstate(divide="ignore"):
            self.Cs_ = 1 / (self.alphas_ * model.total_weight)
        return super()._adopt(model)


def classifier_for(model: LinearModel) -> tuple[LinearEstimator, dict[str, Any]]:
    """The estimator of a loaded model, and its parameters that the options do not hold."""
    grouped = model.options.penalty == "group" and model.options.groups is None
    given: dict[str, Any] = {"groups": model.features.column_names} if grouped else {}
    if model.validation is None:
        return LogisticRegression(), given | {"C": model.C}
    if model.options.same_c:
        with np.errstate(divide="ignore"):
            Cs = 1 / (np.array(model.options.alphas) * model.total_weight)
        given |= {"Cs": Cs.tolist(), "alphas": None}
    return LogisticRegressionCV(), given


def _checked(name: str, C: Any) -> float:
    if not (isinstance(C, Real) and 0 < float(C) <= math.inf):
        raise ValueError(f"{name} must be a number above 0, or inf for no penalty, not {C!r}")
    return float(C)
