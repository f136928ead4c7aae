"""Settings of rules and of boosting, cross-validated on Adult's training file alone."""

from __future__ import annotations

import itertools

import numpy as np
from sklearn.model_selection import StratifiedKFold

import c45
from benchmarks.report import line
from benchmarks.tables import adult, split

X, y = split(adult())


def rules() -> None:
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))
    print(line("subsets", "prune", "rule_cost", "errors", "rules"))
    for subsets, prune, cost in itertools.product([False, True], [True, False], [None, 0.25, 0.5]):
        model, results = c45.C45RulesClassifier(subsets=subsets, prune=prune, rule_cost=cost), []
        for train, test in folds:
            model.fit(X.iloc[train], y.iloc[train])
            results.append((1 - model.score(X.iloc[test], y.iloc[test]), len(model.rules_)))
        errors, size = np.mean(results, axis=0)
        print(line(subsets, prune, cost, f"{errors:.2%}", f"{size:.0f}"))


def boosting() -> None:
    grid = {"min_cases": [15, 30, 60], "confidence": [0.001, 0.01, 0.05]}
    for subsets in (False, True):
        print(c45.cross_validate(X, y, folds=5, boost=10, subsets=subsets, **grid).to_frame())


if __name__ == "__main__":
    rules()
    boosting()
