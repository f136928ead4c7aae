"""`c45 fit` and `c45 rules`: read, train, save, evaluate and report."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from c45.cli.evaluating import HeldOut, on_training
from c45.cli.inputs import boosting_of, options_of, read_cases, training_file
from c45.cli.outcome import Outcome, Stage
from c45.cli.report import print_report
from c45.methods.boosting import boost
from c45.models.base import Model
from c45.options import Options, RuleOptions
from c45.training.cases import AnyCases
from c45.training.tree import train_tree
from skel.mining import commands
from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.terminal import Progress, progress_bar
from skel.tables import DataError
from skel.tables.formats import sibling
from skel.tables.partitioned.files import input_files
from skel.tables.schema import with_marks

# Gives the models to report on, by the name of their stage. The last is the result.
Train = Callable[[AnyCases, Options, Progress], Mapping[str, Model]]


def fit(args: argparse.Namespace) -> None:
    boosting = boosting_of(args)

    def train(cases: AnyCases, options: Options, progress: Progress) -> Mapping[str, Model]:
        if boosting:
            return {"boosted": boost(cases, options, boosting, progress)}
        return dict(zip(("unpruned", "pruned"), train_tree(cases, options, progress), strict=False))

    _run(args, train)


def rules(args: argparse.Namespace) -> None:
    from c45.training.rules import train_rules

    own = RuleOptions(args.rule_cost, args.max_rules)
    _run(args, lambda cases, options, bar: {"rule_set": train_rules(cases, options, own, bar)})


def _run(args: argparse.Namespace, train: Train) -> None:
    (data, test_file), options = _checked_files(args), options_of(args)
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args, options)
        test = test_file and HeldOut(test_file, args, cases.table.schema, cases.target)
        by_stage = train(cases, options, progress)
        *_, model = models = list(by_stage.values())
        if args.output:
            replace(model, schema=with_marks(model.schema, args.missing)).save(args.output)
        progress("evaluating", 1)
        samples = [
            on_training(str(data), cases, models),
            *([test.evaluate(models)] if test else []),
        ]
        stages = list(map(Stage, by_stage, models, zip(*samples, strict=True)))
        outcome = Outcome(stages, cases.table.n_missing(), args.output)
    if args.report:
        with atomic_write(args.report) as stream:
            stream.write(model.page(stages[-1].evaluations[::-1]).encode())
    if args.json:
        print(json_text(outcome.to_dict()))
    else:
        print_report(outcome, target_named=args.target is not None, lines=args.lines)


def _checked_files(args: argparse.Namespace) -> tuple[Path, Path | None]:
    """Name the training and test files, and refuse any output that would replace one."""
    data = training_file(args)
    test_file = sibling(data, ".test") if args.unseen else args.test
    inputs = input_files(data, test_file)
    check_output(args.output, inputs)
    check_output(args.report, inputs)
    if args.report and args.output and args.report.resolve() == args.output.resolve():
        raise DataError(f"{args.report} cannot be both the model and the report")
    return data, test_file
