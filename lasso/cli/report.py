"""Reports: facts that `--json` prints as they are, and the same facts for people."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from lasso.arrays import Floats
from lasso.cli import SCORINGS, classes
from lasso.model import LinearModel
from lasso.options import Options
from skel.mining.metrics import mean_squared_error, r_squared
from skel.mining.terminal import Page, printable
from skel.tables import Column
from skel.tables.problems import counted

if TYPE_CHECKING:
    from lasso.fitting.paths import Path

Facts = dict[str, Any]

_MOST_TERMS = 40
_TITLES = {
    "lasso": "Lasso",
    "elastic-net": "Elastic net",
    "group": "Group lasso",
    "sparse-group": "Sparse group lasso",
}


def model_facts(model: LinearModel) -> Facts:
    names = model.features.names
    facts = _settings(model.options, model.target, len(names)) | {
        "alpha": model.options.alpha,
        "gap": model.gap,
        "converged": model.shortfall() is None,
        "iterations": model.iterations,
    }
    if model.is_logistic:
        facts |= classes.coefficient_facts(model)
    else:
        used = np.flatnonzero(model.coef)
        facts["intercept"] = model.intercept
        facts["coefficients"] = [{"term": names[j], "coefficient": model.coef[j]} for j in used]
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


def error_facts(actual: Floats, predicted: Floats, weights: Floats | None) -> Facts:
    mse, r2 = (metric(actual, predicted, weights) for metric in (mean_squared_error, r_squared))
    return {"rows": actual.size, "mse": mse, "rmse": math.sqrt(mse), "r2": r2}


def path_facts(path: Path, options: Options, target: Column) -> Facts:
    names = path.names
    entering: list[list[str]] = [[] for _ in path.alphas]
    for term, step in zip(*path.order_of_entry(), strict=True):
        entering[step].append(names[term])
    columns = path.alphas.tolist(), np.count_nonzero(path.table, axis=1).tolist(), entering
    steps = [{"alpha": a, "nonzero": n, "entering": e} for a, n, e in zip(*columns, strict=True)]
    return _settings(options, target, len(names)) | {"gap": float(path.gaps.max()), "steps": steps}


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
    if "classes" in facts:
        classes.print_coefficients(page, facts, most_terms)
        classes.print_measures(page, facts)
        return
    terms = facts["coefficients"]
    page.heading(
        "Coefficients", f"{len(terms):,} of {facts['terms']:,} are not zero; original units"
    )
    rows = [(term["term"], f"{term['coefficient']:.6g}") for term in terms[:most_terms]]
    page.table(("term", "coefficient"), [("(intercept)", f"{facts['intercept']:.6g}"), *rows], "lr")
    if len(rows) < len(terms):
        page.lines([f"... and {len(terms) - len(rows):,} more: `lasso show` and --json list all"])
    if measured := [(name, facts[name]) for name in ("train", "test") if name in facts]:
        page.heading("Error")
        cells = [(n, f"{m['rows']:,}", f"{m['rmse']:.6g}", f"{m['r2']:.4f}") for n, m in measured]
        page.table(("", "rows", "RMSE", "R²"), cells, "lrrr")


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


def _print_title(page: Page, facts: Facts) -> None:
    remark = counted(facts["terms"], "term")
    remark += f", L1 ratio {facts['l1_ratio']:g}" if facts["l1_ratio"] != 1 else ""
    title = _TITLES[facts["penalty"]]
    if "classes" in facts:
        title, remark = classes.title(facts), f"{title.lower()} penalty, {remark}"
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
    label = classes.LABELS.get(measure, "MSE")
    error = f"{label} {validation[measure]:.6g} ± {validation['standard_error']:.2g}"
    return f", chosen by {validation['folds']}-fold cross-validation{rule} ({error})"


def _some(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
