"""The facts of a report, laid out for people."""

from __future__ import annotations

from typing import Any

import numpy as np

from lasso.cli.facts import Facts
from skel.mining.confusion import print_confusion
from skel.mining.terminal import Page, printable
from skel.tables.problems import counted

_MOST_TERMS = 40
_TITLES = {
    "lasso": "Lasso",
    "elastic-net": "Elastic net",
    "group": "Group lasso",
    "sparse-group": "Sparse group lasso",
}
_MEASURES = {  # the label and the format of each
    "rows": ("rows", ","),
    "mse": ("MSE", ""),
    "rmse": ("RMSE", ".6g"),
    "r2": ("R²", ".4f"),
    "accuracy": ("accuracy", ".2%"),
    "log_loss": ("log-loss", ".4f"),
    "auc": ("AUC", ".4f"),
}


def print_model(facts: Facts, most_terms: int | None = _MOST_TERMS) -> None:
    page = Page()
    _print_title(page, facts)
    as_c = f" (C = {facts['C']:.6g})" if facts.get("C") else ""
    page.lines(
        [f"Alpha is {facts['alpha']:.6g}{as_c}{_how_chosen(facts.get('cross_validation'))}."]
    )
    state = "Converged" if facts["converged"] else "Did not converge"
    took = f" in {facts['seconds']:.2f} s" if "seconds" in facts else ""
    page.lines([f"{state}{took}: the relative duality gap is {facts['gap']:.1e}."])
    _print_coefficients(page, facts, most_terms)
    if samples := {name: facts[name] for name in ("train", "test") if name in facts}:
        _print_errors(page, samples, facts.get("classes"))


def print_path(facts: Facts) -> None:
    page = Page()
    _print_title(page, facts)
    page.heading("Path", f"{counted(len(facts['steps']), 'alpha')}; those at which terms enter")
    rows = [
        (f"{step['alpha']:.6g}", f"{step['nonzero']:,}", _some(step["entering"]))
        for step in facts["steps"]
        if step["entering"]
    ]
    page.table(("alpha", "not zero", "entering"), rows, "rrl")


def _print_coefficients(page: Page, facts: Facts, most_terms: int | None) -> None:
    """One table or, for classes, a table for each that has coefficients."""
    intercepts, has_odds = np.ravel(facts["intercept"]), "classes" in facts
    most = most_terms and max(most_terms // intercepts.size, 5)
    names = facts["classes"][-intercepts.size :] if has_odds else [None]
    for name, intercept in zip(names, intercepts, strict=True):
        terms = [term for term in facts["coefficients"] if term.get("class") == name]
        remark = f"{len(terms):,} of {facts['terms']:,} are not zero; original units"
        page.heading(f"Odds of {printable(name)}" if has_odds else "Coefficients", remark)
        rows = [("term", "coefficient", "odds ratio"), ("(intercept)", f"{intercept:.6g}", "")]
        rows += [
            (one["term"], f"{one['coefficient']:.6g}", _text(one.get("odds_ratio"), ".6g", "inf"))
            for one in terms[:most]
        ]
        header, *cells = (row[: 2 + has_odds] for row in rows)
        page.table(header, cells, "lrr"[: len(header)])
        if left := len(terms) - len(terms[:most]):
            page.lines([f"... and {left:,} more: `lasso show` and --json list all"])


def _print_errors(page: Page, samples: dict[Any, Facts], classes: Any) -> None:
    shown = ("rows", "accuracy", "log_loss", "auc") if classes else ("rows", "rmse", "r2")
    page.heading("Evaluation" if classes else "Error")
    rows = [
        (name, *(_text(own[key], _MEASURES[key][1], "-") for key in shown))
        for name, own in samples.items()
    ]
    page.table(("", *(_MEASURES[key][0] for key in shown)), rows, "l" + "r" * len(shown))
    if classes:
        page.heading(
            "Confusion matrix", f"on the {'test' if 'test' in samples else 'training'} rows"
        )
        print_confusion(page, np.array([*samples.values()][-1]["confusion"]), classes)


def _print_title(page: Page, facts: Facts) -> None:
    remark = counted(facts["terms"], "term")
    remark += f", L1 ratio {facts['l1_ratio']:g}" if facts["l1_ratio"] != 1 else ""
    title = _TITLES[facts["penalty"]]
    if "classes" in facts:
        kind = "One-vs-rest" if facts["multi_class"] == "ovr" else "Multinomial"
        remark = f"{title.lower()} penalty, {remark}"
        title = f"{kind} logistic regression" if facts["classes"][2:] else "Logistic regression"
    page.heading(f"{title} for {printable(facts['target'])}", remark)
    if facts.get("target_is_last_column"):
        page.lines(["The target is the last column; --target names another."])
    scaled = "standardised" if facts["standardize"] else "not standardised"
    page.lines([f"The terms were {scaled} for the fit."])


def _how_chosen(validation: Facts | None) -> str:
    if validation is None:
        return ""
    rule = " and the one-standard-error rule" if validation["rule"] == "1se" else ""
    measure = validation["measure"]
    label = _MEASURES[measure][0]
    error = f"{label} {validation[measure]:.6g} ± {validation['standard_error']:.2g}"
    return f", chosen by {validation['folds']}-fold cross-validation{rule} ({error})"


def _some(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _text(number: float | None, form: str, otherwise: str) -> str:
    return otherwise if number is None else format(number, form)
