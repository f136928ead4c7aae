"""`c45 cv`, and its report."""

from __future__ import annotations

import argparse
from typing import Any

from c45.cli.inputs import boosting_of, options_of, read_cases, training_file
from c45.methods.crossval import combinations, validate
from c45.methods.folds import Plan
from c45.methods.scores import CrossValidation, Score
from c45.views.conditions import number_text
from skel.mining import commands
from skel.mining.confusion import print_confusion
from skel.mining.output import json_text
from skel.mining.terminal import Page, printable, progress_bar
from skel.tables.problems import counted


def cv(args: argparse.Namespace) -> None:
    data, options = training_file(args), options_of(args, but=("min_cases", "confidence"))
    settings = combinations(options, args.min_cases, args.confidence)
    plan = Plan(settings, boosting_of(args), args.folds, args.random_state)
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args, options).gathered()
        result = validate(cases, plan, report=progress)
    if args.json:
        print(json_text({"file": str(data), "target": cases.target.name} | result.to_dict()))
    else:
        _print_report(str(data), cases.target.name, result)


def _print_report(file: str, target: str, result: CrossValidation) -> None:
    page, best = Page(), result.best
    rows = f"{counted(len(result.fold_of), 'row')} of {printable(file)}"
    page.heading(f"{len(best.models)}-fold cross-validation", f"{printable(target)} in {rows}")
    if len(result.scores) == 1:
        _folds(page, best)
    header = ["-m", "-c", "error", "standard error"]
    header += ["mean cost"] * (best.cost is not None) + ["mean nodes", "mean leaves"]
    compared = len(result.scores) > 1
    page.table(
        header + [""] * compared,
        [_row(score) + ["best" * (score is best)] * compared for score in result.scores],
        "r" * len(header) + "l" * compared,
        bold_row=result.scores.index(best),
    )
    whose = f", with -m {_row(best)[0]} -c {_row(best)[1]}" * compared
    page.heading("Confusion matrix", f"of the held-out rows{whose}")
    print_confusion(page, best.confusion, result.classes)
    page.lines([""])


def _folds(page: Page, score: Score) -> None:
    folds = zip(score.fold_errors, score.models, strict=True)
    rows = [
        [number, f"{error:.2%}", f"{model.n_nodes:,}", f"{model.n_leaves:,}"]
        for number, (error, model) in enumerate(folds, 1)
    ]
    page.table(["fold", "error", "nodes", "leaves"], rows, "rrrr")
    page.lines([""])


def _row(score: Score) -> list[Any]:
    return [
        number_text(least) if (least := score.parameters["min_cases"]) else "auto",
        f"{100 * score.parameters['confidence']:g}",
        f"{score.error:.2%}",
        f"{score.standard_error:.2%}",
        *([] if score.cost is None else [f"{score.cost:.4g}"]),
        f"{score.nodes:,.1f}",
        f"{score.leaves:,.1f}",
    ]
