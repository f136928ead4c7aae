"""The commands that grow many trees: `c45 cv` and `c45 fit --boost`."""

from __future__ import annotations

import argparse
from pathlib import Path

from c45.cli.actions import options_of, read_cases, read_test, save, training_file
from c45.cli.show import write_report
from c45.models.boosted import Boosting
from skel.mining import commands
from skel.mining.output import json_text
from skel.mining.terminal import progress_bar
from skel.tables import DataError


def cv(args: argparse.Namespace) -> None:
    from c45.cli.cv_report import print_validation
    from c45.methods.crossval import Plan, combinations, validate

    data, boosting = training_file(args), boosting_of(args)
    minima, confidences = args.min_cases, args.confidence and [c / 100 for c in args.confidence]
    args = argparse.Namespace(**vars(args) | {"min_cases": None, "confidence": None})
    settings = combinations(options_of(args), minima, confidences)
    plan = Plan(settings, boosting, args.folds, args.seed)
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args).gathered()
        result = validate(cases, plan, report=progress)
    if args.json:
        print(json_text({"file": str(data), "target": cases.target.name} | result.to_dict()))
    else:
        print_validation(str(data), cases.target.name, result)


def fit_boosted(
    args: argparse.Namespace, boosting: Boosting, data: Path, test_file: Path | None
) -> None:
    from c45.cli.boost_report import print_boosted, summarise_boosted
    from c45.methods.boosting import boost

    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args).gathered()
        test = read_test(test_file, cases, args) if test_file else None
        model = boost(cases, options_of(args), boosting, progress)
        save(model, args)
        progress("evaluating", 1)
        summary = summarise_boosted(str(data), cases, model, test)
    if args.report:
        write_report(args.report, model, summary, lambda s: summary["boosted"][f"{s}_confusion"])
    if args.output:
        summary["model_file"] = str(args.output)
    if args.json:
        print(json_text(summary | {"trees": model.to_dict()["trees"]}))
    else:
        print_boosted(summary)


def boosting_of(args: argparse.Namespace) -> Boosting | None:
    if args.boost:
        rate = args.learning_rate or Boosting.learning_rate
        return Boosting(args.boost, rate, auto_min_cases=args.min_cases is None)
    if args.learning_rate:
        raise DataError("--learning-rate is for --boost")
    return None
