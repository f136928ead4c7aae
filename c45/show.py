"""`c45 show`: a saved model in one of its formats."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from skel.mining.output import atomic_write, json_text
from skel.mining.terminal import printable
from skel.tables import DataError

_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".sql": "sql",
}
# Each of these options, and the formats that take it.
_OPTIONS = {"table": ["sql"], "id": ["sql"], "probabilities": ["sql"]}


def show_model(model: Any, args: argparse.Namespace) -> None:
    """Write `model.to_FORMAT()` to the output file, whose suffix may choose the format."""
    suffix = args.output.suffix.lower() if args.output else ""
    format = args.format or _FORMAT_OF_SUFFIX.get(suffix, "text")
    options = {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    for name in options:
        if format not in _OPTIONS[name]:
            raise DataError(f"--{name} is for --format {' or '.join(_OPTIONS[name])}")
    if format == "json":
        text = json_text(model.to_dict()) + "\n"
    elif not hasattr(model, f"to_{format}"):
        raise DataError(f"boosted trees have no one tree to show as {format}; use text or json")
    else:
        text = getattr(model, f"to_{format}")(**options)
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
