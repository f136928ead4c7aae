"""The settings and the training table that a command line names."""

from __future__ import annotations

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd

from c45.options import BOOSTING_CONFIDENCE, Boosting, Options
from c45.training.cases import AnyCases, prepare
from skel.mining import commands
from skel.tables import DataError
from skel.tables.files import naming
from skel.tables.problems import warn
from skel.tables.targets import weightless_note

_FEW_CLASSES = 20
_MANY_CLASSES = 100


def options_of(args: argparse.Namespace, *, but: tuple[str, ...] = ()) -> Options:
    """Each flag is stored under the name of its option. Those in `but` keep their defaults."""
    but += ("trials", "window", "increment") if getattr(args, "batch", False) else ()
    names = (field.name for field in dataclasses.fields(Options) if field.name not in but)
    given = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    if isinstance(given.get("class_weight"), list):
        given["class_weight"] = dict(given["class_weight"])
    if "costs" in given:
        given["costs"] = {(actual, predicted): cost for actual, predicted, cost in given["costs"]}
    if getattr(args, "boost", None):
        given.setdefault("confidence", BOOSTING_CONFIDENCE)
    return Options(**given)


def boosting_of(args: argparse.Namespace) -> Boosting | None:
    if args.boost:
        rate = args.learning_rate or Boosting.learning_rate
        return Boosting(args.boost, rate, auto_min_cases=args.min_cases is None)
    if args.learning_rate:
        raise DataError("--learning-rate is for --boost")
    return None


def training_file(args: argparse.Namespace) -> Path:
    return Path(args.data or f"{args.stem}.data")


def read_cases(path: Path, args: argparse.Namespace, options: Options) -> AnyCases:
    with naming(path):
        if files := commands.table_in_parts(path, args):
            cases = prepare(files, args.target, args.weights, options)
            if not any(isinstance(level, str | bool) for level in cases.target.levels):
                _refuse_continuous(cases.target.name, cases.target.levels, cases.table.n_rows)
            return cases
        X, y, weights = commands.read_training_table(path, args)
        if not isinstance(y.dtype, pd.CategoricalDtype):
            _refuse_continuous(str(y.name), y.dropna().unique(), len(y))
        cases = prepare(X, y, weights, options)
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
