"""What the commands share: options, the choice of runtime, and one-line errors.

A command builds a `Parser` whose subcommands set `run` as a default, and hands it to `main`.
"""

from __future__ import annotations

import argparse
import atexit
import dataclasses
import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import skel
from skel.mining import spilling
from skel.mining.terminal import printable
from skel.tables.memory import TooLarge, size_text
from skel.tables.options import DATE_ORDERS, FORMATS, ReadOptions
from skel.tables.problems import DataError, require_attributes, require_columns, warn
from skel.tables.storage import STANDARD_INPUT, is_stream, keeping_streams

if TYPE_CHECKING:
    import pandas as pd

    from skel.tables.partitioned.files import TableFiles

_INTERRUPTED = 130
_BROKEN_PIPE = 141


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"allow_abbrev": False, **settings})

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)} (see {self.prog} --help)\n")


def count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
    return int(text)


def positive_int(text: str) -> int:
    return count(text, least=1)


def add_json_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="report as JSON, for programs")


def add_runtime_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("where it runs")
    add = group.add_argument
    add("--workers", type=positive_int, metavar="N", help="use N workers (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler, not on threads")
    add(
        "--memory-limit",
        type=spilling.size,
        metavar="SIZE",
        help="run on local processes of at most SIZE each, such as 2GB, which spill to disk",
    )
    return group


def add_training_columns(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the column to predict (default: the last)")
    add("--weights", metavar="COLUMN", help="the column that holds each row's weight")


def add_predict_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file that fit saved")
    add("data", type=Path, metavar="DATA", help="a table with the model's columns, in any order")
    add("-o", "--output", type=Path, metavar="FILE", help="write here (default: standard output)")
    add("--id", metavar="COLUMN", help="copy this column to the output")
    add("--probabilities", action="store_true", help="add each class's probability")
    add_table_options(parser, kinds=False)
    add_runtime_options(parser)


def add_table_options(parser: argparse.ArgumentParser, *, kinds: bool = True) -> None:
    """Add the options of `read_table`. A command that scores needs no `kinds`."""
    add = parser.add_argument_group("reading tables").add_argument
    column: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
    if kinds:
        add("--ignore", **column, help="leave this column out (may be repeated)")
        add("--categorical", **column, help="read this column as categories (may be repeated)")
        add("--numeric", **column, help="read this column as numbers (may be repeated)")
        add("--date", **column, help="read this column as dates (may be repeated)")
        add("--keep-case", action="store_true", help="keep levels such as Yes and yes apart")
    add("--missing", action="append", metavar="TEXT", help="one more mark for an unknown value")
    add("--separator", type=_separator, metavar="CHAR", help="between fields; 'tab' for a tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--date-order", choices=DATE_ORDERS, help="of the day, month and year in 01/02/03")
    add("--header-line", type=positive_int, metavar="N", help="the line with the columns' names")
    add(
        "--no-header",
        dest="header_line",
        action="store_const",
        const=0,
        help="the file has no header: name the columns x0, x1, ...",
    )
    add("--keep-footer", action="store_true", help="take last rows that look like notes for data")
    add("--encoding", metavar="NAME", help="of the text (default: UTF-8, else Windows-1252)")
    add("--sheet", metavar="NAME", help="of a workbook (default: the only one with a table)")
    add("--format", choices=FORMATS, help="the file's format, if its name misleads")


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def table_options(args: argparse.Namespace, *, scoring: bool = False) -> dict[str, Any]:
    """Return the keywords for `read_table`. A file for `scoring` takes its kinds from the model."""
    names = {field.name for field in dataclasses.fields(ReadOptions)}
    if scoring:
        names -= {"numeric", "categorical", "date", "ignore"}
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def table_in_parts(path: Path, args: argparse.Namespace) -> TableFiles | None:
    """Open a training table that the workers should read, or give None if the caller should."""
    if args.weights is not None and args.weights == args.target:
        raise DataError(f"{args.target!r} cannot be both the target and the weights")
    files = skel.open_table(path, **table_options(args))
    if args.memory_limit and not is_stream(path):
        spilling.require_disk(sum(piece.n_bytes for piece in files.pieces()), args.memory_limit)
        return files
    return None if files.is_small() else files


def read_training_table(path: Path, args: argparse.Namespace) -> tuple[Any, pd.Series, Any]:
    """Read a table whole. Give its attributes, its target and its weights, if it has any."""
    frame, weights = skel.read_table(path, **table_options(args)), None
    if args.weights:
        require_columns([args.weights], list(frame.columns))
        weights = frame.pop(args.weights)
    X, y = split_target(frame, args.target)
    if y.dtype.kind == "M":
        raise DataError(f"the target {y.name!r} holds dates; choose another with --target")
    return X, y, weights


def split_target(frame: pd.DataFrame, target: str | None) -> tuple[pd.DataFrame, pd.Series]:
    """Part a table into its other columns and its target, by default the last column."""
    if target is not None:
        require_columns([target], list(frame.columns))
    require_attributes(len(frame.columns) - 1)
    name = frame.columns[-1] if target is None else target
    return frame.drop(columns=name), frame[name]


@contextmanager
def runtime(args: argparse.Namespace) -> Iterator[None]:
    """Run the block where `--workers`, `--scheduler` and `--memory-limit` say."""
    with ExitStack() as stack:
        if args.scheduler and args.memory_limit:
            raise DataError("--memory-limit is for local workers; a scheduler's have their own")
        if args.memory_limit:
            stack.enter_context(spilling.spilling(args.workers, args.memory_limit))
        elif args.scheduler:
            stack.enter_context(skel.cluster(args.scheduler))
            stack.enter_context(skel.limit(args.workers))
        elif args.workers:
            stack.enter_context(skel.threads(args.workers))
        yield


def main(parser: Parser, argv: Sequence[str] | None = None) -> int:
    """Call `args.run(args)` and return the exit status. Errors and warnings take one line each.

    SKELMINE_TRACEBACK=1 in the environment lets an error through.
    """

    def say(label: str, message: object) -> None:
        text = printable(" ".join(str(message).splitlines()))
        print(f"{parser.prog}: {label}: {text}", file=sys.stderr)

    if argv is None:  # the process is ours
        _spare_the_collector()
    args = parser.parse_args(argv)
    if not hasattr(args, "run"):
        parser.print_help()
        return 2
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), keeping_streams():
            warnings.showwarning = lambda message, *_, **__: say("note", message)
            _refuse_one_pipe_twice(args)
            _run_or_spill(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception as error:
        if os.environ.get("SKELMINE_TRACEBACK"):
            raise
        say("error", _describe(error))
        return 1
    return 0


def _refuse_one_pipe_twice(args: argparse.Namespace) -> None:
    if [getattr(args, name, None) for name in ("data", "test", "model")].count(STANDARD_INPUT) > 1:
        raise DataError("only one file can come from standard input")


def _run_or_spill(args: argparse.Namespace) -> None:
    """Start again on workers that spill, if the table turns out not to fit in memory."""
    try:
        return args.run(args)
    except TooLarge as error:
        needed, free = size_text(error.needed), size_text(error.free)
    args.workers, args.memory_limit = spilling.limit_that_fits(args.workers)
    warn(f"the table needs about {needed} of memory and {free} is free, so it will spill to disk")
    return args.run(args)


def _spare_the_collector() -> None:
    """Imports make many objects and no garbage: searching them is a tenth of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, ValueError | OSError | RuntimeError):
        return str(error)
    return f"{type(error).__name__}: {error} (set SKELMINE_TRACEBACK=1 to see where)"
