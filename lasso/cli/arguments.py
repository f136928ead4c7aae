"""The options of the `lasso` command. Nothing heavy loads until a subcommand runs."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lasso.options import SOLVER_NAMES
from skel.mining import commands
from skel.mining.commands import positive_int

PENALTY_NAMES = ("lasso", "elastic-net", "group", "sparse-group")
SCORINGS = {"log-loss": "neg_log_loss", "accuracy": "accuracy", "auc": "roc_auc"}


def main(argv: Sequence[str] | None = None) -> int:
    return commands.main(_parser(), argv)


def _parser() -> commands.Parser:
    parser = commands.Parser(prog="lasso", description="Fit sparse linear models, and use them.")
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        def run(args: argparse.Namespace) -> None:
            getattr(importlib.import_module("lasso.cli.actions"), name)(args)

        own = subcommands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        own.set_defaults(run=run)
        return own

    _add_fit(command("fit", "fit a model to a table or a LIBSVM file"))
    commands.add_predict_options(command("predict", "write a model's predictions as CSV"))
    _add_show(command("show", "describe a saved model"))
    _add_path(command("path", "follow the coefficients as alpha falls"))
    return parser


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_training(parser)
    add("--alpha", type=float, metavar="A", help="the penalty's strength (default: cross-validate)")
    add("--test", type=Path, metavar="FILE", help="also measure the error on this file")
    add("-o", "--output", type=Path, metavar="MODEL", help="save the model here")
    add = parser.add_argument_group("cross-validation").add_argument
    add("--folds", type=positive_int, default=5, metavar="K", help="(default: 5)")
    add("--seed", type=int, default=0, metavar="N", help="shuffles the rows (default: 0)")
    add("--scoring", choices=SCORINGS, help="what judges a logistic model (default: log-loss)")
    add(
        "--one-se",
        action="store_true",
        help="the largest alpha within a standard error of the best",
    )


def _add_show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    commands.add_json_option(parser)


def _add_path(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_training(parser)
    add("-o", "--output", type=Path, metavar="FILE", help="write each alpha's coefficients as CSV")
    add("--plot", type=Path, metavar="FILE", help="draw the path, as .png, .svg or .pdf")


def _add_training(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a file, folder or glob, or -")
    commands.add_training_columns(parser)
    commands.add_json_option(parser)
    add = parser.add_argument_group("the model").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--penalty", choices=PENALTY_NAMES, help="(default: lasso, or what other options imply)")
    add(
        "--l1-ratio", type=float, metavar="R", help="the L1 share of a mixed penalty (default: 0.5)"
    )
    add("--group", **repeated, nargs="+", help="keep or drop these together (may be repeated)")
    add("--unpenalized", **repeated, help="never shrink this column (may be repeated)")
    add("--positive", action="store_true", help="allow no negative coefficient")
    add("--no-intercept", action="store_true", help="fit through the origin")
    add("--no-standardize", action="store_true", help="penalise coefficients in their own units")
    add = parser.add_argument_group("classes").add_argument
    add("--logistic", action="store_true", help="predict classes (implied by a target of text)")
    add("--one-vs-rest", action="store_true", help="fit each class alone (default: multinomial)")
    add("--balanced", action="store_true", help="give all classes the same total weight")
    add = parser.add_argument_group("solving").add_argument
    add("--alphas", type=positive_int, default=100, metavar="N", help="how many (default: 100)")
    add("--eps", type=float, default=1e-3, help="the last alpha over the first (default: 0.001)")
    add("--solver", choices=SOLVER_NAMES, default="auto")
    add("--staleness", type=int, default=8, metavar="S", help="of the async solver (default: 8)")
    add("--tol", type=float, default=1e-6, help="the relative duality gap (default: 1e-6)")
    add("--max-iter", type=positive_int, metavar="N", help="stop after so many iterations")
    commands.add_table_options(parser)
    commands.add_runtime_options(parser)
