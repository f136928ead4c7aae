"""What a report says, in the form that `--json` prints."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from lasso.arrays import Floats
from lasso.cli.arguments import SCORINGS
from lasso.logistic.scores import accuracy, auc, likeliest, log_loss
from lasso.model import LinearModel
from lasso.options import Options
from skel import tables
from skel.mining.metrics import confusion_matrix, mean_squared_error, r_squared
from skel.tables import Column, DataError, DataWarning
from skel.tables.problems import counted, quoted

if TYPE_CHECKING:
    from lasso.fitting.paths import Path

Facts = dict[str, Any]


def model_facts(model: LinearModel) -> Facts:
    facts = _settings(model.options, model.target, model.coef.shape[-1]) | {
        "alpha": model.options.alpha,
        "gap": model.gap,
        "converged": model.shortfall() is None,
        "iterations": model.iterations,
        **({"C": _finite(model.C)} if model.is_logistic else {}),
        "intercept": np.asarray(model.intercept).tolist(),
        "coefficients": _coefficients(model),
    }
    if validation := model.validation:
        chosen = validation.choose(model.options.rule)
        measure = next(k for k, name in SCORINGS.items() if name == model.options.scoring)
        measure = measure.replace("-", "_") if model.is_logistic else "mse"
        facts["cross_validation"] = {
            "folds": validation.errors.shape[2],
            "alphas": validation.errors.shape[1],
            "rule": model.options.rule,
            "measure": measure,
            measure: abs(float(validation.errors[chosen].mean())),
            "standard_error": float(validation.standard_errors[chosen]),
        }
    return facts


def path_facts(path: Path, options: Options, target: Column) -> Facts:
    names = path.names
    entering: list[list[str]] = [[] for _ in path.alphas]
    for term, step in zip(*path.order_of_entry(), strict=True):
        entering[step].append(names[term])
    columns = path.alphas.tolist(), np.count_nonzero(path.table, axis=1).tolist(), entering
    steps = [{"alpha": a, "nonzero": n, "entering": e} for a, n, e in zip(*columns, strict=True)]
    return _settings(options, target, len(names)) | {"gap": float(path.gaps.max()), "steps": steps}


def error_facts(model: LinearModel, scores: Floats, y: Any, weights: Any) -> Facts:
    """How well a model's scores of some rows match their target."""
    n_rows = len(scores)
    weights = None if weights is None else tables.check_weights(weights, n_rows)
    if model.is_logistic:
        return _class_errors(model, scores, y, weights)
    actual = tables.numeric_target(y, n_rows)[1]
    mse, r2 = (metric(actual, scores, weights) for metric in (mean_squared_error, r_squared))
    return {"rows": n_rows, "mse": mse, "rmse": math.sqrt(mse), "r2": r2}


def _class_errors(model: LinearModel, scores: Floats, y: Any, weights: Floats | None) -> Facts:
    """A row of a class that training did not have is an error, and has no log-loss or AUC."""
    n_rows, how = len(scores), model.options.multi_class
    codes, unseen = tables.encode_classes_as(y, n_rows, model.target)
    codes, known = codes.astype(np.intp), codes >= 0
    shares = np.ones(n_rows) if weights is None else weights
    if not shares[known].any():
        raise DataError(
            f"its classes are {quoted(list(unseen))}, and the model's {quoted(model.target.levels)}"
        )
    if unseen:
        warnings.warn(
            f"the target has classes that training did not have ({quoted(list(unseen))}) in "
            f"{counted(sum(unseen.values()), 'row')}; they count as errors",
            DataWarning,
            stacklevel=2,
        )
    judged = codes[known], shares[known] / shares[known].sum(), scores[known], how
    confusion = confusion_matrix(codes, likeliest(scores), len(model.target.levels), weights)
    return {
        "rows": n_rows,
        "accuracy": accuracy(codes, shares, scores, how) / shares.sum(),
        "log_loss": log_loss(*judged),
        "auc": _finite(auc(*judged)),
        "confusion": confusion.tolist(),
    }


def _coefficients(model: LinearModel) -> list[Facts]:
    names, coef = model.features.names, np.atleast_2d(model.coef)
    outputs, used = coef.nonzero()
    values = coef[outputs, used]
    terms = [{"term": names[j], "coefficient": w} for j, w in zip(used, values, strict=True)]
    if not model.is_logistic:
        return terms
    classes = model.target.levels[-len(coef) :]
    with np.errstate(over="ignore"):
        odds = map(_finite, np.exp(values))
    return [
        {"class": classes[k], **term, "odds_ratio": ratio}
        for k, term, ratio in zip(outputs, terms, odds, strict=True)
    ]


def _settings(options: Options, target: Column, n_terms: int) -> Facts:
    is_lasso = options.penalty == "elastic-net" and options.l1_ratio == 1
    return {
        "target": target.name,
        **({"classes": target.levels, "multi_class": options.multi_class} if target.levels else {}),
        "penalty": "lasso" if is_lasso else options.penalty,
        "l1_ratio": options.l1_ratio,
        "standardize": options.standardize,
        "terms": n_terms,
    }


def _finite(number: float) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(number) if math.isfinite(number) else None
