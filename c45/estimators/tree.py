"""C4.5 as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

from c45.estimators.forest import ForestClassifier
from c45.models.tree import TreeModel
from c45.options import Options
from c45.training.cases import AnyCases
from c45.training.tree import train_tree


class C45Classifier(ForestClassifier[TreeModel]):
    """Quinlan's C4.5 decision tree, grown in parallel.

    `X` is a pandas, polars or Dask frame, or an array. Text, boolean and categorical columns are
    categories, and missing values are C4.5's unknowns: nothing needs encoding or imputing.

    Parameters
    ----------
    min_cases : float, default=2
        A test needs two branches with at least this many cases.
    confidence : float, default=0.25
        The confidence of the pessimistic error estimate. Smaller values prune more.
    subsets : bool, default=False
        Test groups of a category's levels, rather than give each level a branch.
    criterion : {"gain_ratio", "gain"}, default="gain_ratio"
    prune : bool, default=True
    class_weight : "balanced", dict or list, optional
        What each class's rows weigh. "balanced" gives every class the same total.
    costs : dict, matrix or frame, optional
        The cost of each mistake, by `(actual, predicted)` class; any that a dict leaves out cost
        1. Predictions are then those of least expected cost.
    trials, window, increment : int, optional
        Any of them turns on C4.5's windowing: how many trees to try (10), how many rows each
        starts with (a fifth), and how many wrong ones it adds at a time (a fifth of those).
    random_state : int or None, default=0
        The seed of windowing.
    n_jobs : int, optional
        The most workers to use. By default, all those of the current `skel` runtime.
    task_depth, task_nodes : int, optional
        How deep a subtree, and how many nodes, one task may grow.
    parallel_cases : int, optional
        Nodes with at least this many cases are shared among workers by attribute.
    largest_first : bool, default=True
        Expand the largest waiting node first. Like `n_jobs` and the three bounds, this changes
        the speed and never the tree.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted as scikit-learn's scorers expect. `predict_proba` follows this order.
    model_ : TreeModel
        The tree and its schema, with `n_nodes`, `n_leaves` and `depth`.
    feature_importances_ : ndarray
        Each column's share of the information that the tests gain.
    attribute_usage_ : dict
        The share of training cases whose path tests each column.
    notices_ : list
        The columns that were empty, constant or like an ID. `fit` warns of them too.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if `X` had named columns.

    Examples
    --------
    >>> X, y = [["red"]] * 6 + [["blue"]] * 4, ["yes"] * 6 + ["no"] * 4
    >>> print(C45Classifier().fit(X, y).to_text(), end="")
    x0 = blue: no (4.0/1.2)
    x0 = red: yes (6.0/1.2)
    """

    def __init__(
        self,
        min_cases: float = 2,
        confidence: float = 0.25,
        subsets: bool = False,
        criterion: str = "gain_ratio",
        prune: bool = True,
        n_jobs: int | None = None,
        *,
        class_weight: Any = None,
        costs: Any = None,
        trials: int | None = None,
        window: int | None = None,
        increment: int | None = None,
        random_state: int | None = 0,
        task_depth: int | None = None,
        task_nodes: int | None = None,
        parallel_cases: int | None = None,
        largest_first: bool = True,
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.subsets = subsets
        self.criterion = criterion
        self.prune = prune
        self.n_jobs = n_jobs
        self.class_weight = class_weight
        self.costs = costs
        self.trials = trials
        self.window = window
        self.increment = increment
        self.random_state = random_state
        self.task_depth = task_depth
        self.task_nodes = task_nodes
        self.parallel_cases = parallel_cases
        self.largest_first = largest_first

    def _train(self, cases: AnyCases, options: Options) -> TreeModel:
        return train_tree(cases, options)[-1]

    def _html_repr(self) -> str:
        """Add the fitted tree to scikit-learn's view for notebooks."""
        return super()._html_repr() + (self.model_._repr_html_() if hasattr(self, "model_") else "")
