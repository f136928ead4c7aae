"""`c45 show`: a saved model in one of its formats."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from c45.models.base import Model
from c45.models.forest import Forest
from c45.models.loading import load_model
from c45.models.rules import RulesModel
from skel.mining import commands
from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.terminal import printable
from skel.tables import DataError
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


def show(args: argparse.Namespace) -> None:
    inputs = [args.model]
    if args.test:
        from skel.tables.partitioned.files import input_files  # only a table needs pandas

        inputs += input_files(args.test)
    elif any(commands.table_options(args, scoring=True).values()) or args.header_line == 0:
        raise DataError("the options for reading tables are for --test")
    check_output(args.output, inputs)
    model, format = load_model(args.model), args.shown_as or _format_of(args.output)
    text = _export(model if args.tree is None else _member(model, args.tree), format, args)
    if args.output:
        with atomic_write(args.output) as stream:
            stream.write(text.encode())
    elif format == "text":
        print(text, end="")
    elif sys.stdout.isatty() and any(line != printable(line) for line in text.split("\n")):
        raise DataError("a name or level holds control codes; write it to a file with -o")
    else:  # an export is UTF-8 and keeps its line ends, whatever the locale
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def require_rules(model: Model, args: argparse.Namespace) -> None:
    if args.rule and not isinstance(model, RulesModel):
        raise DataError("--rule is for a rule set, which `c45 rules` makes")


def _export(model: Model, format: str, args: argparse.Namespace) -> str:
    options = {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    for name in options:
        if format not in _OPTIONS[name]:
            flag = name.replace("_", "-")
            raise DataError(f"--{flag} is for --format {' or '.join(_OPTIONS[name])}")
    require_rules(model, args)
    if format == "json":
        return json_text(model.to_dict()) + "\n"
    if args.test:
        from c45.cli.evaluating import HeldOut

        return model.page(HeldOut(args.test, args, model.schema, model.target).evaluate([model]))
    if not hasattr(model, f"to_{format}"):
        raise DataError(f"a rule set has no tree to draw as {format}; show it as text or html")
    return getattr(model, f"to_{format}")(**options)


def _format_of(path: Path | None) -> str:
    suffix = plain_name(path).suffix.lower() if path else ""
    if suffix in _UNWRITTEN_SUFFIXES:
        raise DataError(f"show cannot write {suffix}; write .svg, or use plot() in Python")
    return _FORMAT_OF_SUFFIX.get(suffix, "text")


def _member(model: Model, number: int) -> Model:
    if not isinstance(model, Forest):
        raise DataError("--tree is for boosted trees, and this is a rule set")
    if number > len(model.members):
        raise DataError(f"there is no tree {number}: this model has {len(model.members):,}")
    return model.members[number - 1]
