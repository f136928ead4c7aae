"""The subcommands. Only those that fit load numba."""

from __future__ import annotations

import sys
import time
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lasso.cli import report
from lasso.cli.inputs import Rows, options_of, read_scoring, read_training
from lasso.model import LinearModel, shortfall
from lasso.model_file import load_model, save_model
from skel import tables
from skel.mining import commands
from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.predictions import write_predictions
from skel.mining.terminal import progress_bar
from skel.tables.files import naming

if TYPE_CHECKING:
    from lasso.dataset import Dataset


def fit(args: Namespace) -> None:
    from lasso.fitting import fit_model

    _check_output(args.output, args.data, args.test)
    if args.test:
        args.test.stat()  # a wrong name should not cost a whole fit
    with commands.runtime(args), progress_bar() as progress:
        rows, started = read_training(args), time.perf_counter()
        data = _dataset(args.data, rows)
        with naming(args.data):
            model = fit_model(data, options_of(args, data.features), progress=progress)
    facts = report.model_facts(model) | {"seconds": time.perf_counter() - started}
    _warn(model.shortfall())
    if args.output:
        save_model(model, args.output)
    facts["train"] = _measure(model, args.data, rows)
    if args.test:
        facts["test"] = _measure(model, args.test, read_scoring(args.test, args, model, True))
    _present(args, facts, report.print_model)


def predict(args: Namespace) -> None:
    _check_output(args.output, args.model, args.data)
    model = load_model(args.model)
    rows = read_scoring(args.data, args, model)
    with naming(args.data):
        write_predictions({"prediction": model.predict(rows.X)}, args.output)


def show(args: Namespace) -> None:
    facts = report.model_facts(load_model(args.model))
    _present(args, facts, lambda facts: report.print_model(facts, most_terms=None))


def path(args: Namespace) -> None:
    from lasso.paths import fit_path

    for output in (args.output, args.plot):
        _check_output(output, args.data)
    with commands.runtime(args):
        data = _dataset(args.data, read_training(args))
        with naming(args.data):
            options = options_of(args, data.features)
            found = fit_path(data, options)
    _warn(shortfall(float(found.gaps.max()), options, "a fit on the path"))
    if args.output:
        names, used = found.names, sorted(found.order_of_entry()[0])
        columns = {"(alpha)": found.alphas, "(intercept)": found.intercepts}
        write_predictions(columns | {names[j]: found.coefs[:, j] for j in used}, args.output)
    if args.plot:
        with atomic_write(args.plot) as stream:
            found.plot().figure.savefig(stream, format=args.plot.suffix[1:] or "png")
    _present(args, report.path_facts(found, options, data.target), report.print_path)


def _dataset(path: Path, rows: Rows) -> Dataset:
    from lasso.dataset import Dataset

    with naming(path):
        data = Dataset.of(rows.X, rows.y, rows.weights)
    return data._replace(features=replace(data.features, layout=rows.layout))


def _measure(model: LinearModel, path: Path, rows: Rows) -> dict[str, Any]:
    with naming(path):
        predicted = model.predict(rows.X)
        actual = tables.numeric_target(rows.y, predicted.size)[1]
        weights = None if rows.weights is None else tables.check_weights(rows.weights, actual.size)
    return report.error_facts(actual, predicted, weights)


def _check_output(output: Path | None, *inputs: Path | None) -> None:
    check_output(output, [file for path in inputs if path for file in tables.source_files(path)])


def _present(args: Namespace, facts: dict[str, Any], print_facts: Any) -> None:
    if args.json:
        sys.stdout.write(json_text(facts) + "\n")
    else:
        print_facts(facts)


def _warn(message: str | None) -> None:
    if message:
        warnings.warn(message, stacklevel=2)
