"""The options of the `c45` command. Nothing heavy loads until a subcommand runs."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path

from c45.options import BALANCED
from skel.mining import commands
from skel.mining.commands import Parser, positive_int

_EXAMPLES = """\
examples:
  c45 fit adult.data --test adult.test -o adult.json
  c45 fit loans.csv --target repaid --ignore id -s
  c45 fit adult.data --boost 10 -u
  c45 cv loans.csv --target repaid -m 2,10,25 -c 10,25
  c45 rules adult.data -u --max-rules 20
  c45 predict adult.json people.csv -o predictions.csv
  c45 show adult.json --test adult.test -o adult.html"""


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
        ("cv", "estimate the error on new rows by cross-validation", _cv_options),
        ("rules", "draw a list of if-then rules from a tree", _rules_options),
        ("predict", "classify the rows of a table, as CSV", _predict_options),
        ("show", "print, draw or export a saved model", _show_options),
    ):
        subparser = subcommands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}."
        )
        subparser.set_defaults(run=_action(name))
        add_options(subparser)
    return commands.main(parser, argv)


def _action(name: str) -> Callable[[argparse.Namespace], None]:
    """Each subcommand is the function of its name, in the module of its name."""
    module = "c45.cli.fit" if name == "rules" else f"c45.cli.{name}"
    return lambda args: getattr(importlib.import_module(module), name)(args)


def _number(low: float, high: float, per: float = 1) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"expected {low:,} to {high:,}, not {text}")
        return float(text) / per

    return number


def _numbers(low: float, high: float, per: float = 1) -> Callable[[str], list[float]]:
    def numbers(text: str) -> list[float]:
        return [_number(low, high, per)(part) for part in text.split(",")]

    return numbers


def _source_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("data", nargs="?", type=Path, metavar="DATA", help="a file, folder or glob, or -")
    source("-f", dest="stem", metavar="STEM", help="read STEM.data and STEM.names")
    commands.add_training_columns(parser)


def _cv_options(parser: argparse.ArgumentParser) -> None:
    _source_options(parser)
    add = parser.add_argument
    add("-k", "--folds", type=positive_int, default=10, metavar="N", help="(default: 10)")
    commands.add_json_option(parser)
    _tree_options(parser, lists=True)
    _boost_options(parser)
    commands.add_table_options(parser)
    commands.add_runtime_options(parser)


def _boost_options(parser: argparse.ArgumentParser) -> None:
    defaults = "-m is then a sixth of the square root of the rows by default, and -c is 1"
    add = parser.add_argument_group("boosting", defaults).add_argument
    add("--boost", type=positive_int, metavar="N", help="grow N trees that vote")
    add(
        "--learning-rate",
        type=_number(0.001, 1),
        metavar="RATE",
        help="how much of each tree's votes to count (default: 1)",
    )


def _report_options(parser: argparse.ArgumentParser, lines: str) -> None:
    _source_options(parser)
    add = parser.add_argument
    test = parser.add_mutually_exclusive_group().add_argument
    test("--test", type=Path, metavar="FILE", help="also evaluate on this file")
    test("-u", dest="unseen", action="store_true", help="also evaluate on the .test beside DATA")
    add("-o", "--output", type=Path, metavar="MODEL", help="save the model to this file")
    add("--report", type=Path, metavar="FILE", help="also write the report as one HTML page")
    add("--lines", type=commands.count, metavar="N", help=f"{lines}; 0 for no limit")
    commands.add_json_option(parser)


def _rules_options(parser: argparse.ArgumentParser) -> None:
    _report_options(parser, "print N lines of the most used rules (default: 60 on a terminal)")
    add = parser.add_argument_group("choosing the rules").add_argument
    add("--max-rules", type=positive_int, metavar="N", help="keep only the N most useful")
    add(
        "--rule-cost",
        type=_number(0, 10**6),
        metavar="COST",
        help="of a rule against its exceptions; more keeps fewer (default: 0.25 to 0.5, by size)",
    )
    _growth_options(parser)
    _weight_options(parser, costs=False)
    commands.add_table_options(parser)
    commands.add_runtime_options(parser)


def _fit_options(parser: argparse.ArgumentParser) -> None:
    _report_options(parser, "fold the tree to N lines (default: 40 on a terminal)")
    _tree_options(parser)
    _boost_options(parser)
    commands.add_table_options(parser)
    add = commands.add_runtime_options(parser).add_argument
    for flag, meaning in (
        ("--task-depth", "a task grows a subtree at most N deep"),
        ("--task-nodes", "a task grows about N nodes at most"),
        ("--parallel-cases", "workers share any node of N cases or more"),
    ):
        add(flag, type=positive_int, metavar="N", help=meaning)


def _growth_options(parser: argparse.ArgumentParser, lists: bool = False) -> None:
    remark = "-m and -c take lists to compare, such as -m 2,10,25" if lists else None
    add = parser.add_argument_group("choosing the tree", remark).add_argument
    number = _numbers if lists else _number
    add(
        "-m",
        "--min-cases",
        type=number(1, 10**9),
        metavar="N",
        help="a test needs two branches with at least N cases (default: 2)",
    )
    add(
        "-c",
        "--confidence",
        type=number(0.001, 100, per=100),
        metavar="PERCENT",
        help="of the error estimate; less prunes more (default: 25)",
    )
    add("-s", "--subsets", action="store_true", help="test groups of levels, not each level")
    add(
        "-g",
        "--gain",
        dest="criterion",
        action="store_const",
        const="gain",
        help="choose tests by gain, not gain ratio",
    )
    add("--no-prune", dest="prune", action="store_false", help="keep the tree as it was grown")


def _tree_options(parser: argparse.ArgumentParser, lists: bool = False) -> None:
    _growth_options(parser, lists)
    _weight_options(parser)
    add = parser.add_argument_group("windowing, which -t, -w or -i turns on").add_argument
    for flag, name, meaning in (
        ("-t", "--trials", "grow N trees from random windows, and keep the best (default: 10)"),
        ("-w", "--window", "start each with N rows (default: a fifth)"),
        ("-i", "--increment", "add N wrong rows at a time (default: a fifth of the window)"),
    ):
        add(flag, name, type=positive_int, metavar="N", help=meaning)
    add("-b", "--batch", action="store_true", help="turn windowing off again")
    add(
        "--seed",
        dest="random_state",
        type=commands.count,
        default=0,
        metavar="N",
        help="for shuffling (default: 0)",
    )


def _weight_options(parser: argparse.ArgumentParser, costs: bool = True) -> None:
    group = parser.add_argument_group("weighing classes")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--balanced",
        dest="class_weight",
        action="store_const",
        const=BALANCED,
        help="give every class the same total weight",
    )
    add(
        "--class-weight",
        action="append",
        nargs=2,
        metavar=("CLASS", "WEIGHT"),
        help="count each row of this class WEIGHT times (may be repeated)",
    )
    if not costs:
        return
    group.add_argument(
        "--cost",
        dest="costs",
        action="append",
        nargs=3,
        metavar=("ACTUAL", "PREDICTED", "COST"),
        help="what this mistake costs, where others cost 1 (may be repeated)",
    )


def _predict_options(parser: argparse.ArgumentParser) -> None:
    commands.add_predict_options(parser)
    add = parser.add_argument
    add("--explain", action="store_true", help="add each row's path, in words")
    add("--rule", action="store_true", help="add the number of the rule that decides each row")


def _show_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file that fit saved")
    # Here --format is that of the output, and takes the place of the table's.
    add = parser.add_argument_group("output", conflict_handler="resolve").add_argument
    commands.add_table_options(parser, kinds=False)
    add("-o", "--output", type=Path, metavar="FILE", help="write here (default: standard output)")
    formats = ["text", "json", "dot", "svg", "html", "sql"]
    add("--format", dest="shown_as", choices=formats, help="(default: by -o's suffix, else text)")
    add("--json", dest="shown_as", action="store_const", const="json", help="as --format json")
    add("--tree", type=positive_int, metavar="N", help="only the Nth of boosted trees")
    add("--max-nodes", type=positive_int, metavar="N", help="fold DOT or SVG to N nodes")
    add("--test", type=Path, metavar="FILE", help="evaluate on this file, in the HTML")
    add = parser.add_argument_group("SQL").add_argument
    add("--table", action="append", metavar="NAME", help="to score; repeat it for SCHEMA, NAME")
    add("--id", metavar="COLUMN", help="copy this column to the result")
    add("--probabilities", action="store_true", default=None, help="add each class's probability")
    add("--rule", action="store_true", default=None, help="add the number of each row's rule")
