"""`c45 predict`: a saved model's classes for a table, as CSV."""

from __future__ import annotations

import argparse
import functools
from typing import Any

import pandas as pd

from c45.cli.show import require_rules
from c45.models.base import Model
from c45.models.loading import load_model
from skel.mining import commands
from skel.mining.output import check_output
from skel.mining.predictions import Lines, csv_lines, is_terminal, with_id, write_lines
from skel.mining.terminal import printable, progress_bar
from skel.tables import Table, open_table
from skel.tables.frames import Frame
from skel.tables.partitioned.files import input_files
from skel.tables.partitioned.streaming import TableStream
from skel.tables.problems import counted


def predict(args: argparse.Namespace) -> None:
    check_output(args.output, [args.model, *input_files(args.data)])
    model = load_model(args.model)
    require_rules(model, args)
    files = open_table(args.data, **commands.table_options(args, scoring=True))
    on_terminal = is_terminal(args.output)
    work = functools.partial(_lines, model, args, on_terminal)
    with commands.runtime(args), progress_bar(shown=not on_terminal) as progress:
        report = functools.partial(progress, "classifying")
        n_rows = write_lines(TableStream(files, model.schema).map(work, report), args.output)
    if args.output and args.output.is_file():
        print(f"Wrote {counted(n_rows, 'prediction')} to {printable(args.output)}")


def _lines(
    model: Model, args: argparse.Namespace, on_terminal: bool, frame: Frame, table: Table
) -> Lines:
    classes = pd.Index(model.target.levels, dtype=object)
    probabilities = model.probabilities(table) if args.probabilities else None
    codes = model.classify(table) if probabilities is None else model.choose(probabilities)
    columns: dict[str, Any] = {"prediction": pd.Categorical.from_codes(codes, classes)}
    if args.rule:
        columns["rule"] = model.apply(table)
    if probabilities is not None:
        columns |= {f"probability_{name}": probabilities[:, k] for k, name in enumerate(classes)}
    if args.explain:
        columns["explanation"] = pd.Series(model.explain(table), dtype="str")
    return csv_lines(with_id(args.id, frame, columns), on_terminal)
