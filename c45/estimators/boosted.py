"""Boosted C4.5 trees as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

from c45.estimators.forest import ForestClassifier
from c45.methods.boosting import boost
from c45.models.boosted import BoostedModel
from c45.options import BOOSTING_CONFIDENCE, Boosting, Options
from c45.training.cases import AnyCases


class C45BoostClassifier(ForestClassifier[BoostedModel]):
    """C4.5 trees that vote, each grown with more weight on the rows that the others doubted.

    It takes tables as `C45Classifier` does, and the parameters not listed here are that class's.

    Parameters
    ----------
    n_estimators : int, default=10
        The number of rounds, and so of trees.
    learning_rate : float, default=1
        How much of each tree's votes to count. Less needs more rounds.
    min_cases : float, optional
        By default, a sixth of the square root of the number of cases, and at least 2.
    confidence : float, default=0.01

    Attributes
    ----------
    model_ : BoostedModel
        Its `members` are the trees.

    Examples
    --------
    >>> X, y = [[a, b] for a in range(9) for b in range(9)], [n // 9 > n % 9 for n in range(81)]
    >>> C45BoostClassifier().fit(X, y).predict([[6, 2], [2, 6]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        n_estimators: int = Boosting.n_estimators,
        *,
        learning_rate: float = Boosting.learning_rate,
        min_cases: float | None = None,
        confidence: float = BOOSTING_CONFIDENCE,
        subsets: bool = False,
        criterion: str = "gain_ratio",
        prune: bool = True,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.min_cases = min_cases
        self.confidence = confidence
        self.subsets = subsets
        self.criterion = criterion
        self.prune = prune
        self.class_weight = class_weight
        self.costs = costs
        self.n_jobs = n_jobs

    def _train(self, cases: AnyCases, options: Options) -> BoostedModel:
        boosting = Boosting(self.n_estimators, self.learning_rate, self.min_cases is None)
        return boost(cases, options, boosting)

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in super()._settings().items() if value is not None}
