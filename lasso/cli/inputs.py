"""What a command line says: the rows of its files, and the options of its fit."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lasso.cli.arguments import PENALTY_NAMES, SCORINGS
from lasso.inputs.features import Features
from lasso.options import Options
from skel import tables
from skel.mining.commands import read_training_table, table_in_parts
from skel.tables import DataError, SparseLayout
from skel.tables.files import naming
from skel.tables.formats import format_of
from skel.tables.problems import counted, require_columns

_FEW_CLASSES = 20


class Rows(NamedTuple):
    X: Any
    y: Any  # None if the file has no target
    weights: Any = None
    layout: SparseLayout | None = None


def read_training(args: Namespace) -> Rows:
    if is_libsvm(args.data, args.format):
        for name in ("target", "weights", "ignore", "categorical", "date"):
            if getattr(args, name):
                raise DataError(f"--{name} names a column, and a LIBSVM file's have no names")
        X, y, layout = tables.read_libsvm(args.data, encoding=args.encoding)
        return Rows(X, y, None, layout)
    with naming(args.data):
        if files := table_in_parts(args.data, args):
            from lasso.inputs.parts import read_parts

            return Rows(*read_parts(files, args.target, args.weights))
        return Rows(*read_training_table(args.data, args))


def wants_classes(args: Namespace, y: Any) -> bool:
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


def as_labels(y: Any) -> Any:
    """Whole numbers as a file has them: 1, not 1.0."""
    is_whole = y.dtype.kind == "f" and ((abs(y) < 2**53) & (y == np.round(y))).all()
    return y.astype(np.int64) if is_whole else y


def options_of(args: Namespace, features: Features) -> Options:
    penalty = args.penalty or PENALTY_NAMES[2 * bool(args.group) + (args.l1_ratio is not None)]
    is_mixed = penalty in ("elastic-net", "sparse-group")
    if args.l1_ratio is not None and not is_mixed:
        raise DataError(f"--penalty {penalty} takes no --l1-ratio")
    if args.group and "group" not in penalty:
        raise DataError(f"--penalty {penalty} takes no --group")
    groups, weights = _groups_and_weights(args, features)
    return Options(
        alpha=getattr(args, "alpha", 1.0),
        penalty="elastic-net" if penalty == "lasso" else penalty,
        l1_ratio=args.l1_ratio if args.l1_ratio is not None else 0.5 if is_mixed else 1.0,
        groups=groups,
        penalty_weights=weights,
        positive=args.positive,
        fit_intercept=not args.no_intercept,
        standardize=not args.no_standardize,
        solver=args.solver,
        staleness=args.staleness,
        tol=args.tol,
        max_iter=args.max_iter,
        alphas=args.alphas,
        eps=args.eps,
        cv=getattr(args, "folds", 5),
        rule="1se" if getattr(args, "one_se", False) else "min",
        seed=getattr(args, "seed", None),
        multi_class="ovr" if args.one_vs_rest else "multinomial",
        class_weight="balanced" if args.balanced else None,
        scoring=SCORINGS[getattr(args, "scoring", None) or "log-loss"],
    )


def _groups_and_weights(args: Namespace, features: Features) -> tuple[Any, Any]:
    """Each group takes the name of its first column."""
    if not (args.group or args.unpenalized):
        return None, None
    names, grouped = features.column_names, [name for group in args.group for name in group]
    require_columns(grouped + args.unpenalized, names)
    label_of = {name: group[0] for group in args.group for name in group}
    if len(label_of) < len(grouped):
        raise DataError("a column may be in only one --group")
    groups = [label_of.get(name, name) for name in names] if args.group else None
    return groups, {label_of.get(name, name): 0.0 for name in args.unpenalized} or None


def is_libsvm(path: Path, format: str | None) -> bool:
    with naming(path):
        return tables.open_table(path).is_one_file and format_of(path, format) == "libsvm"
