"""The subcommands. Only those that fit load numba."""

from __future__ import annotations

import functools
import sys
import time
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lasso.arrays import Floats
from lasso.cli import classes, report
from lasso.cli.inputs import Rows, options_of, read_training
from lasso.cli.scoring import Scored, score_file, score_labelled
from lasso.model import LinearModel
from lasso.model_file import load_model, save_model
from skel import tables
from skel.mining import commands
from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.predictions import (
    Lines,
    csv_lines,
    is_terminal,
    with_id,
    write_lines,
    write_predictions,
)
from skel.mining.terminal import progress_bar
from skel.tables.files import naming
from skel.tables.partitioned.files import input_files
from skel.tables.schema import with_marks

if TYPE_CHECKING:
    from lasso.inputs.dataset import Dataset


def fit(args: Namespace) -> None:
    from lasso.fitting.fit import fit_model

    _check_output(args.output, args.data, args.test)
    with commands.runtime(args), progress_bar() as progress:
        rows, started = read_training(args), time.perf_counter()
        data = _dataset(args, rows)
        with naming(args.data):
            model = fit_model(data, options_of(args, data.features), progress=progress)
        facts = report.model_facts(model) | {"seconds": time.perf_counter() - started}
        facts |= _source_facts(args, data)
        if args.output:
            save_model(model, args.output)
        with naming(args.data):
            facts["train"] = _measure(model, model.predict(rows.X), rows.y, rows.weights)
        if args.test:
            with naming(args.test):
                facts["test"] = _measure(model, *score_labelled(args.test, args, model))
    _warn(model.shortfall())
    _present(args, facts, report.print_model)


def predict(args: Namespace) -> None:
    _check_output(args.output, args.model, args.data)
    model = load_model(args.model)
    if args.probabilities and not model.is_logistic:
        raise tables.DataError("--probabilities needs a logistic model, and this predicts numbers")
    as_csv = functools.partial(
        _predictions, model, args.id, args.probabilities, is_terminal(args.output)
    )
    with commands.runtime(args):
        write_lines(score_file(args.data, args, model, as_csv), args.output)


def _predictions(
    model: LinearModel, id: str | None, in_full: bool, on_terminal: bool, scored: Scored
) -> Lines:
    columns = {"prediction": scored.scores}
    if model.is_logistic:
        columns = classes.predictions(model, scored.scores, in_full)
    return csv_lines(with_id(id, scored.frame, columns), on_terminal)


def show(args: Namespace) -> None:
    facts = report.model_facts(load_model(args.model))
    _present(args, facts, lambda facts: report.print_model(facts, most_terms=None))


def path(args: Namespace) -> None:
    from lasso.fitting.paths import fit_path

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
    _present(
        args,
        report.path_facts(found, options, data.target) | _source_facts(args, data),
        report.print_path,
    )


def _dataset(args: Namespace, rows: Rows) -> Dataset:
    from lasso.inputs.dataset import Dataset
    from lasso.inputs.families import CLASSIFICATION

    with naming(args.data):
        if classes.are_wanted(args, rows.y):
            data = Dataset.of(rows.X, classes.labels(rows.y), rows.weights, family=CLASSIFICATION)
            data = data.weighted_by_class("balanced" if args.balanced else None)
        else:
            data = Dataset.of(rows.X, rows.y, rows.weights)
    schema = with_marks(data.features.schema, args.missing)
    return data._replace(features=replace(data.features, schema=schema, layout=rows.layout))


def _source_facts(args: Namespace, data: Dataset) -> dict[str, Any]:
    return {"target_is_last_column": args.target is None and data.features.layout is None}


def _measure(model: LinearModel, predicted: Floats, y: Any, weights: Any) -> dict[str, Any]:
    n_rows = len(predicted)
    weights = None if weights is None else tables.check_weights(weights, n_rows)
    if model.is_logistic:
        return classes.measures(model, y, predicted, weights)
    return report.error_facts(tables.numeric_target(y, n_rows)[1], predicted, weights)


def _check_output(output: Path | None, *inputs: Path | None) -> None:
    """This also finds a wrong name for a test file, which should not cost a whole fit."""
    check_output(output, input_files(*inputs))


def _present(args: Namespace, facts: dict[str, Any], print_facts: Any) -> None:
    if args.json:
        sys.stdout.write(json_text(facts) + "\n")
    else:
        print_facts(facts)


def _warn(message: str | None) -> None:
    if message:
        warnings.warn(message, stacklevel=2)
