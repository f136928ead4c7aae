"""What the subcommands of `c45` do."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from c45.model import TreeModel
from c45.options import Options
from skel.mining import commands
from skel.mining.output import check_output, json_text
from skel.mining.predictions import write_predictions
from skel.mining.terminal import printable, progress_bar
from skel.tables import DataError, encode_as, read_table, source_files
from skel.tables.files import naming
from skel.tables.problems import counted, require_columns

if TYPE_CHECKING:
    from c45.summary import Sample
    from c45.training import Cases

_FEW_CLASSES = 20
_MANY_CLASSES = 100


def fit(args: argparse.Namespace) -> None:
    from c45.report import print_report
    from c45.summary import summarise
    from c45.training import train

    data = args.data or Path(f"{args.stem}.data")
    test_file = data.with_suffix(".test") if args.unseen else args.test
    check_output(args.output, [*source_files(data), *source_files(test_file or data)])
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = _read_cases(data, args)
        test = _read_test(test_file, cases, args) if test_file else None
        models = train(cases, _options(args), progress)
        if args.output:
            models.final.save(args.output)
        progress("evaluating", 1)
        summary = summarise(str(data), cases, models, test)
    if args.output:
        summary["model_file"] = str(args.output)
    if args.json:
        print(json_text(summary | {"tree": models.final.to_dict()}))
    else:
        print_report(summary, models.final, target_named=args.target is not None, lines=args.lines)


def _options(args: argparse.Namespace) -> Options:
    return Options(
        min_cases=args.min_cases,
        confidence=args.confidence / 100,
        subsets=args.subsets,
        criterion="gain" if args.gain else "gain_ratio",
        prune=args.prune,
        task_depth=args.task_depth,
        task_nodes=args.task_nodes,
        parallel_cases=args.parallel_cases,
    )


def _read_cases(path: Path, args: argparse.Namespace) -> Cases:
    from c45.training import prepare

    with naming(path):
        X, y = commands.split_target(read_table(path, **commands.table_options(args)), args.target)
        if _looks_continuous(y):
            raise DataError(
                f"the target {y.name!r} is continuous, and a tree needs classes; choose another "
                f"with --target, or pass --categorical {y.name!r} if its numbers are classes"
            )
        return prepare(X, y)


def _looks_continuous(y: pd.Series) -> bool:
    """A file cannot say whether whole numbers are classes, but prices show by their variety."""
    if isinstance(y.dtype, pd.CategoricalDtype):
        return False
    values = y.dropna().unique()
    varied = len(values) > max(_FEW_CLASSES, min(len(y) // 2, _MANY_CLASSES))
    return varied or bool((values % 1).any())


def _read_test(path: Path, cases: Cases, args: argparse.Namespace) -> Sample:
    from c45.summary import unseen_sample

    schema, target = cases.table.schema, cases.target
    with naming(path):
        frame = read_table(path, schema=schema, **commands.table_options(args, scoring=True))
        require_columns([target.name], list(frame.columns))
        return unseen_sample(str(path), encode_as(frame, schema), frame[target.name], target)


def predict(args: argparse.Namespace) -> None:
    check_output(args.output, [args.model, *source_files(args.data)])
    model = TreeModel.load(args.model)
    with commands.runtime(args), progress_bar() as progress, naming(args.data):
        progress("reading", 0)
        options = commands.table_options(args, scoring=True)
        frame = read_table(args.data, schema=model.schema, **options)
        require_columns([args.id] if args.id else [], list(frame.columns))
        progress("classifying", 0.5)
        probabilities = model.probabilities(model.encode(frame))
    classes = pd.Index(model.target.levels, dtype=object)
    columns: dict[str, Any] = {
        "prediction": pd.Categorical.from_codes(model.choose(probabilities), classes)
    }
    if args.probabilities:
        columns |= {f"probability_{name}": probabilities[:, k] for k, name in enumerate(classes)}
    if args.id in columns:
        raise DataError(f"--id cannot be {args.id!r}, which is a column of the output")
    write_predictions({args.id: frame[args.id]} | columns if args.id else columns, args.output)
    if args.output and args.output.is_file():
        print(f"Wrote {counted(len(frame), 'prediction')} to {printable(args.output)}")


def show(args: argparse.Namespace) -> None:
    model = TreeModel.load(args.model)
    print(json_text(model.to_dict()) + "\n" if args.format == "json" else model.to_text(), end="")
