"""The subcommands. Only those that fit load numba."""

from __future__ import annotations

import sys
import time
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lasso.cli import classes, report
from lasso.cli.inputs import Rows, options_of, read_scoring, read_training
from lasso.model import LinearModel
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
        data = _dataset(args, rows)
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
    if args.probabilities and not model.is_logistic:
        raise tables.DataError("--probabilities needs a logistic model, and this predicts numbers")
    rows = read_scoring(args.data, args, model)
    with naming(args.data):
        columns = {"prediction": model.predict(rows.X)}
        if model.is_logistic:
            columns = classes.predictions(model, columns["prediction"], args.probabilities)
        write_predictions(columns, args.output)


def show(args: Namespace) -> None:
    facts = report.model_facts(load_model(args.model))
    _present(args, facts, lambda facts: report.print_model(facts, most_terms=None))


def path(args: Namespace) -> None:
    from lasso.paths import fit_path

    for output in (args.output, args.plot):
        _check_output(output, args.data)
    with commands.runtime(args):
        data = _dataset(args, read_training(args))
        with naming(args.data):
            options = options_of(args, data.features)
            found = fit_path(data, options)
    _warn(found.shortfall(options))
    if args.output:
        names, used = found.names, sorted(found.order_of_entry()[0])
        columns = {"(alpha)": found.alphas}
        prefixes = [f"{name}: " for name in found.classes] if found.coefs.ndim > 2 else [""]
        for prefix, own in zip(
            prefixes, found.intercepts.reshape(-1, len(prefixes)).T, strict=True
        ):
            columns[f"{prefix}(intercept)"] = own
        write_predictions(columns | {names[j]: found.table[:, j] for j in used}, args.output)
    if args.plot:
        with atomic_write(args.plot) as stream:
            found.plot().figure.savefig(stream, format=args.plot.suffix[1:] or "png")
    _present(args, report.path_facts(found, options, data.target), report.print_path)


def _dataset(args: Namespace, rows: Rows) -> Dataset:
    from lasso.dataset import Dataset
    from lasso.families import CLASSIFICATION

    with naming(args.data):
        if classes.are_wanted(args, rows.y):
            data = Dataset.of(rows.X, classes.labels(rows.y), rows.weights, family=CLASSIFICATION)
            data = data.weighted_by_class("balanced" if args.balanced else None)
        else:
            data = Dataset.of(rows.X, rows.y, rows.weights)
    return data._replace(features=replace(data.features, layout=rows.layout))


def _measure(model: LinearModel, path: Path, rows: Rows) -> dict[str, Any]:
    with naming(path):
        predicted = model.predict(rows.X)
        n_rows = len(predicted)
        weights = None if rows.weights is None else tables.check_weights(rows.weights, n_rows)
        if model.is_logistic:
            return classes.measures(model, rows.y, predicted, weights)
        actual = tables.numeric_target(rows.y, n_rows)[1]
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
