"""What the command does differently for a target of classes."""

from __future__ import annotations

import math
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from lasso.arrays import Floats
from lasso.logistic.scores import accuracy, auc, likeliest, log_loss, probabilities
from lasso.model import LinearModel
from skel import tables
from skel.mining.confusion import print_confusion
from skel.mining.metrics import confusion_matrix
from skel.mining.terminal import Page, printable
from skel.tables import DataError, DataWarning
from skel.tables.problems import counted, quoted

Facts = dict[str, Any]

LABELS = {"accuracy": "accuracy", "log_loss": "log-loss", "auc": "AUC"}
_FEW_CLASSES = 20


def are_wanted(args: Namespace, y: Any) -> bool:
    """Whether to fit a logistic model: if an option says so, or if the target is text."""
    asked = args.logistic or args.one_vs_rest or args.balanced or getattr(args, "scoring", None)
    if not (asked or isinstance(y.dtype, pd.CategoricalDtype) or y.dtype.kind == "b"):
        return False
    values = pd.unique(y)
    if len(values) > max(_FEW_CLASSES, len(y) // 2):
        raise DataError(
            f"the target has {len(values):,} classes in {counted(len(y), 'row')}: is it "
            "continuous, or an ID? Choose another with --target"
        )
    return True


def labels(y: Any) -> Any:
    """Whole numbers as a file has them: 1, not 1.0."""
    is_whole = y.dtype.kind == "f" and ((abs(y) < 2**53) & (y == np.round(y))).all()
    return y.astype(np.int64) if is_whole else y


def predictions(model: LinearModel, scores: Floats, in_full: bool) -> dict[str, Any]:
    names = pd.Index(model.target.levels, dtype=object)
    columns = {"prediction": pd.Categorical.from_codes(likeliest(scores), names)}
    if in_full:
        chances = probabilities(scores, model.options.multi_class)
        columns |= {f"probability_{name}": chances[:, k] for k, name in enumerate(names)}
    return columns


def measures(model: LinearModel, y: Any, scores: Floats, weights: Floats | None) -> Facts:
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


def coefficient_facts(model: LinearModel) -> Facts:
    names, coef = model.features.names, np.atleast_2d(model.coef)
    classes = model.target.levels[-len(coef) :]
    with np.errstate(over="ignore"):
        terms = [
            {
                "class": classes[k],
                "term": names[j],
                "coefficient": float(coef[k, j]),
                "odds_ratio": _finite(np.exp(coef[k, j])),
            }
            for k, j in zip(*coef.nonzero(), strict=True)
        ]
    intercept = np.asarray(model.intercept).tolist()
    return {"C": _finite(model.C), "intercept": intercept, "coefficients": terms}


def title(facts: Facts) -> str:
    if len(facts["classes"]) == 2:
        return "Logistic regression"
    return (
        f"{'One-vs-rest' if facts['multi_class'] == 'ovr' else 'Multinomial'} logistic regression"
    )


def print_coefficients(page: Page, facts: Facts, most_terms: int | None) -> None:
    intercepts = np.ravel(facts["intercept"])
    most = most_terms and max(most_terms // intercepts.size, 5)
    for name, intercept in zip(facts["classes"][-intercepts.size :], intercepts, strict=True):
        terms = [term for term in facts["coefficients"] if term["class"] == name]
        remark = f"{len(terms):,} of {facts['terms']:,} are not zero; original units"
        page.heading(f"Odds of {printable(name)}", remark)
        rows = [
            (term["term"], f"{term['coefficient']:.6g}", _text(term["odds_ratio"], ".6g", "inf"))
            for term in terms[:most]
        ]
        header = "term", "coefficient", "odds ratio"
        page.table(header, [("(intercept)", f"{intercept:.6g}", ""), *rows], "lrr")
        if left := len(terms) - len(rows):
            page.lines([f"... and {left:,} more: `lasso show` and --json list all"])


def print_measures(page: Page, facts: Facts) -> None:
    if not (parts := [name for name in ("train", "test") if name in facts]):
        return
    page.heading("Evaluation")
    rows = [
        (
            name,
            f"{own['rows']:,}",
            f"{own['accuracy']:.2%}",
            f"{own['log_loss']:.4f}",
            _text(own["auc"], ".4f", "-"),
        )
        for name, own in ((name, facts[name]) for name in parts)
    ]
    page.table(("", "rows", *LABELS.values()), rows, "lrrrr")
    page.heading("Confusion matrix", f"on the {'test' if 'test' in facts else 'training'} rows")
    print_confusion(page, np.array(facts[parts[-1]]["confusion"]), facts["classes"])


def _finite(number: float) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(number) if math.isfinite(number) else None


def _text(number: float | None, form: str, otherwise: str) -> str:
    return otherwise if number is None else format(number, form)
