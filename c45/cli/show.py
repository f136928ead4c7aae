"""`c45 show`: a saved model in one of its formats. Also the `--report` of the commands that fit."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from c45.models.rules import require_rules
from c45.views.webpage.evaluation import Evaluation
from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.terminal import printable
from skel.tables import DataError, open_table
from skel.tables.storage import plain_name

_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".sql": "sql",
}
_UNWRITTEN_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf")
# Each of these options, and the formats that take it.
_OPTIONS = {
    "table": ["sql"],
    "id": ["sql"],
    "probabilities": ["sql"],
    "rule": ["sql"],
    "max_nodes": ["dot", "svg"],
    "test": ["html"],
}


def show_model(model: Any, args: argparse.Namespace) -> None:
    """Write `model.to_FORMAT()` to the output file, whose suffix may choose the format."""
    format = args.format or _format_of(args.output)
    options = {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    for name in options:
        if format not in _OPTIONS[name]:
            flag = name.replace("_", "-")
            raise DataError(f"--{flag} is for --format {' or '.join(_OPTIONS[name])}")
    model = model if args.tree is None else _member(model, args.tree)
    if args.rule:
        require_rules(model)
    if format == "json":
        text = json_text(model.to_dict()) + "\n"
    elif not hasattr(model, f"to_{format}"):
        raise DataError(f"a rule set has no tree to draw as {format}; show it as text or html")
    elif args.test:
        text = model.to_html([_evaluate(model, args.test)])
    else:
        text = getattr(model, f"to_{format}")(**options)
    if args.output:
        _write(args.output, text)
    elif format == "text":
        print(text, end="")
    elif sys.stdout.isatty() and any(line != printable(line) for line in text.split("\n")):
        raise DataError("a name or level holds control codes; write it to a file with -o")
    else:  # an export is UTF-8 and keeps its line ends, whatever the locale
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def check_report(args: argparse.Namespace, inputs: list[Path]) -> None:
    check_output(args.report, inputs)
    if args.report and args.output and args.report.resolve() == args.output.resolve():
        raise DataError(f"{args.report} cannot be both the model and the report")


def write_report(
    path: Path, model: Any, summary: dict[str, Any], confusion: Callable[[str], Any]
) -> None:
    """`confusion` gives the matrix of each of the summary's samples, "train" and "test"."""
    evaluations = [
        Evaluation(
            name,
            summary[sample]["file"],
            summary[sample]["rows"],
            np.array(confusion(sample)),
            summary[sample].get("unseen_levels", {}),
            summary[sample].get("unseen_classes", {}),
        )
        for sample, name in (("test", "Test"), ("train", "Training"))
        if sample in summary
    ]
    _write(path, model.to_html(evaluations))


def _format_of(path: Path | None) -> str:
    suffix = plain_name(path).suffix.lower() if path else ""
    if suffix in _UNWRITTEN_SUFFIXES:
        raise DataError(f"show cannot write {suffix}; write .svg, or use plot() in Python")
    return _FORMAT_OF_SUFFIX.get(suffix, "text")


def _member(model: Any, number: int) -> Any:
    if not (members := getattr(model, "members", ())):
        raise DataError("--tree is for boosted trees, and this is a rule set")
    if number > len(members):
        raise DataError(f"there is no tree {number}: this model has {len(members):,}")
    return members[number - 1]


def _evaluate(model: Any, path: Path) -> Evaluation:
    from c45.cli.samples import HeldOut

    test = HeldOut(open_table(path), model.schema, model.target)
    tally = test.tally([model])
    unseen = test.unseen_levels, tally.unseen_classes
    return Evaluation("Test", test.name, tally.n_rows, tally.confusions[0], *unseen)


def _write(path: Path, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode())
