"""The options of the `c45` command. Nothing heavy loads until a subcommand runs."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path

from skel.mining import commands
from skel.mining.commands import Parser, positive_int

_EXAMPLES = """\
examples:
  c45 fit adult.data --test adult.test -o adult.json
  c45 fit loans.csv --target repaid --ignore id -s
  c45 predict adult.json people.csv -o predictions.csv
  c45 show adult.json"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="c45",
        description="Grow Quinlan's C4.5 decision tree, in parallel.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, purpose, add_options in (
        ("fit", "grow and prune a tree, and report on it", _fit_options),
        ("predict", "classify the rows of a table, as CSV", _predict_options),
        ("show", "print a saved tree", _show_options),
    ):
        subparser = subcommands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}."
        )
        subparser.set_defaults(run=_action(name))
        add_options(subparser)
    return commands.main(parser, argv)


def _action(name: str) -> Callable[[argparse.Namespace], None]:
    return lambda args: getattr(importlib.import_module("c45.actions"), name)(args)


def _number(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"expected {low:,} to {high:,}, not {text}")
        return float(text)

    return number


def _fit_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("data", nargs="?", type=Path, metavar="DATA", help="a table's file, folder or glob")
    source("-f", dest="stem", metavar="STEM", help="read STEM.data and STEM.names")
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the column to predict (default: the last)")
    test = parser.add_mutually_exclusive_group().add_argument
    test("--test", type=Path, metavar="FILE", help="also evaluate on this file")
    test("-u", dest="unseen", action="store_true", help="also evaluate on the .test beside DATA")
    add("-o", "--output", type=Path, metavar="MODEL", help="save the model to this file")
    add(
        "--lines",
        type=commands.count,
        metavar="N",
        help="fold the tree to N lines; 0 prints it whole (default: 40 on a terminal, else 0)",
    )
    commands.add_json_option(parser)
    _tree_options(parser)
    commands.add_table_options(parser)
    add = commands.add_runtime_options(parser).add_argument
    for flag, meaning in (
        ("--task-depth", "a task grows a subtree at most N deep"),
        ("--task-nodes", "a task grows about N nodes at most"),
        ("--parallel-cases", "workers share any node of N cases or more"),
    ):
        add(flag, type=positive_int, metavar="N", help=meaning)


def _tree_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing the tree").add_argument
    add(
        "-m",
        "--min-cases",
        type=_number(1, 10**9),
        default=2,
        metavar="N",
        help="a test needs two branches with at least N cases (default: 2)",
    )
    add(
        "-c",
        "--confidence",
        type=_number(0.001, 100),
        default=25,
        metavar="PERCENT",
        help="of the error estimate; less prunes more (default: 25)",
    )
    add("-s", "--subsets", action="store_true", help="test groups of levels, not each level")
    add("-g", "--gain", action="store_true", help="choose tests by gain, not gain ratio")
    add("--no-prune", dest="prune", action="store_false", help="keep the tree as it was grown")


def _predict_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file that fit saved")
    add("data", type=Path, metavar="DATA", help="a table with the model's columns, in any order")
    add("-o", "--output", type=Path, metavar="FILE", help="write here (default: standard output)")
    add("--id", metavar="COLUMN", help="copy this column to the output")
    add("--probabilities", action="store_true", help="add each class's probability")
    commands.add_table_options(parser, kinds=False)
    commands.add_runtime_options(parser)


def _show_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file that fit saved")
    add("-o", "--output", type=Path, metavar="FILE", help="write here (default: standard output)")
    add("--format", choices=["text", "json", "sql"], help="(default: by -o's suffix, else text)")
    add("--json", dest="format", action="store_const", const="json", help="as --format json")
    add = parser.add_argument_group("SQL").add_argument
    add("--table", action="append", metavar="NAME", help="to score; repeat it for SCHEMA, NAME")
    add("--id", metavar="COLUMN", help="copy this column to the result")
    add("--probabilities", action="store_true", default=None, help="add each class's probability")
