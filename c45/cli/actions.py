"""What the subcommands of `c45` do."""

from __future__ import annotations

import argparse
import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from c45.cli.show import check_report, show_model, write_report
from c45.models import boosted
from c45.models.loading import load_model
from c45.models.rules import require_rules
from c45.options import BALANCED, Options
from skel.mining import commands
from skel.mining.output import check_output, json_text
from skel.mining.predictions import Lines, csv_lines, is_terminal, with_id, write_lines
from skel.mining.terminal import printable, progress_bar
from skel.tables import DataError, Table, open_table
from skel.tables.files import naming
from skel.tables.formats import sibling
from skel.tables.frames import Frame
from skel.tables.partitioned.files import input_files
from skel.tables.partitioned.streaming import TableStream
from skel.tables.problems import counted, warn
from skel.tables.schema import with_marks
from skel.tables.targets import weightless_note

if TYPE_CHECKING:
    from c45.cli.samples import HeldOut
    from c45.training.cases import Cases
    from c45.training.parts import SpreadCases

_FEW_CLASSES = 20
_MANY_CLASSES = 100


def fit(args: argparse.Namespace) -> None:
    from c45.cli.ensemble_actions import boosting_of, fit_boosted
    from c45.cli.report import print_report
    from c45.cli.summary import summarise
    from c45.training.cases import train

    data, test_file = checked_files(args)
    if boosting := boosting_of(args):
        return fit_boosted(args, boosting, data, test_file)
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args)
        test = read_test(test_file, cases, args) if test_file else None
        models = train(cases, options_of(args), progress)
        save(models.final, args)
        progress("evaluating", 1)
        summary = summarise(str(data), cases, models, test)
    if args.report:
        facts = summary.get("pruned", summary["unpruned"])
        write_report(args.report, models.final, summary, lambda s: facts[f"{s}_confusion"])
    if args.output:
        summary["model_file"] = str(args.output)
    if args.json:
        print(json_text(summary | {"tree": models.final.to_dict()}))
    else:
        print_report(summary, models.final, target_named=args.target is not None, lines=args.lines)


def training_file(args: argparse.Namespace) -> Path:
    return Path(args.data or f"{args.stem}.data")


def checked_files(args: argparse.Namespace) -> tuple[Path, Path | None]:
    """Name the training and test files, and refuse any output that would replace one."""
    data = training_file(args)
    test_file = sibling(data, ".test") if args.unseen else args.test
    inputs = input_files(data, test_file)
    check_output(args.output, inputs)
    check_report(args, inputs)
    return data, test_file


def save(model: Any, args: argparse.Namespace) -> None:
    if args.output:
        replace(model, schema=with_marks(model.schema, args.missing)).save(args.output)


def options_of(args: argparse.Namespace) -> Options:
    confidence = boosted.CONFIDENCE if getattr(args, "boost", None) else Options.confidence
    return Options(
        min_cases=args.min_cases or Options.min_cases,
        confidence=args.confidence / 100 if args.confidence else confidence,
        subsets=args.subsets,
        criterion="gain" if args.gain else "gain_ratio",
        prune=args.prune,
        task_depth=args.task_depth,
        task_nodes=args.task_nodes,
        parallel_cases=args.parallel_cases,
        class_weight=BALANCED if args.balanced else dict(args.class_weight or ()) or None,
        costs={(actual, predicted): cost for actual, predicted, cost in args.cost or ()} or None,
        trials=None if args.batch else args.trials,
        window=None if args.batch else args.window,
        increment=None if args.batch else args.increment,
        random_state=args.seed,
    )


def read_cases(path: Path, args: argparse.Namespace) -> Cases | SpreadCases:
    from c45.training.cases import prepare

    with naming(path):
        if files := commands.table_in_parts(path, args):
            from c45.training.parts import prepare_parts

            cases = prepare_parts(files, args.target, args.weights, options_of(args))
            if not any(isinstance(level, str | bool) for level in cases.target.levels):
                _refuse_continuous(cases.target.name, cases.target.levels, cases.table.n_rows)
            return cases
        X, y, weights = commands.read_training_table(path, args)
        if not isinstance(y.dtype, pd.CategoricalDtype):
            _refuse_continuous(str(y.name), y.dropna().unique(), len(y))
        cases = prepare(X, y, weights)
        if cases.table.n_rows < len(y):
            warn(f"{path}: {weightless_note(len(y) - cases.table.n_rows)}")
        return cases


def _refuse_continuous(name: str, values: Any, n_rows: int) -> None:
    """A file cannot say whether whole numbers are classes, but prices show by their variety."""
    varied = len(values) > max(_FEW_CLASSES, min(n_rows // 2, _MANY_CLASSES))
    if varied or any(value % 1 for value in values):
        raise DataError(
            f"the target {name!r} is continuous, and a tree needs classes; choose another "
            f"with --target, or pass --categorical {name!r} if its numbers are classes"
        )


def read_test(path: Path, cases: Cases | SpreadCases, args: argparse.Namespace) -> HeldOut:
    from c45.cli.samples import HeldOut

    files = open_table(path, **commands.table_options(args, scoring=True))
    return HeldOut(files, cases.table.schema, cases.target)


def predict(args: argparse.Namespace) -> None:
    check_output(args.output, [args.model, *input_files(args.data)])
    model = load_model(args.model)
    if args.rule:
        require_rules(model)
    files = open_table(args.data, **commands.table_options(args, scoring=True))
    on_terminal = is_terminal(args.output)
    extras = args.id, args.probabilities, args.explain, args.rule
    work = functools.partial(_predictions, model, *extras, on_terminal)
    with commands.runtime(args), progress_bar(shown=not on_terminal) as progress:
        runs = TableStream(files, model.schema).map(
            work, functools.partial(progress, "classifying")
        )
        n_rows = write_lines(runs, args.output)
    if args.output and args.output.is_file():
        print(f"Wrote {counted(n_rows, 'prediction')} to {printable(args.output)}")


def _predictions(
    model: Any,
    id: str | None,
    in_full: bool,
    explain: bool,
    rule: bool,
    on_terminal: bool,
    frame: Frame,
    table: Table,
) -> Lines:
    probabilities = model.probabilities(table)
    classes = pd.Index(model.target.levels, dtype=object)
    columns: dict[str, Any] = {
        "prediction": pd.Categorical.from_codes(model.choose(probabilities), classes)
    }
    if rule:
        columns["rule"] = require_rules(model).apply(table)
    if in_full:
        columns |= {f"probability_{name}": probabilities[:, k] for k, name in enumerate(classes)}
    if explain:
        columns["explanation"] = pd.Series(model.explain(table), dtype="str")
    return csv_lines(with_id(id, frame, columns), on_terminal)


def show(args: argparse.Namespace) -> None:
    check_output(args.output, [args.model, *input_files(args.test)])
    show_model(load_model(args.model), args)
