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

import pandas as pd

from lasso.cli import report
from lasso.cli.facts import error_facts, model_facts, path_facts
from lasso.cli.inputs import Rows, as_labels, options_of, read_training, wants_classes
from lasso.cli.scoring import Scored, score_file, score_labelled
from lasso.logistic.scores import likeliest, probabilities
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
    from lasso.fitting.paths import Path as FittedPath
    from lasso.inputs.dataset import Dataset


def fit(args: Namespace) -> None:
    from lasso.fitting.fit import fit_model

    _check_output(args.output, args.data, args.test)
    with commands.runtime(args), progress_bar() as progress:
        rows, started = read_training(args), time.perf_counter()
        data = _dataset(args, rows)
        with naming(args.data):
            model = fit_model(data, options_of(args, data.features), progress=progress)
        facts = model_facts(model) | {"seconds": time.perf_counter() - started}
        facts |= _source_facts(args, data)
        if args.output:
            save_model(model, args.output)
        with naming(args.data):
            facts["train"] = error_facts(model, model.predict(rows.X), rows.y, rows.weights)
        if args.test:
            with naming(args.test):
                facts["test"] = error_facts(model, *score_labelled(args.test, args, model))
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
    columns: dict[str, Any] = {"prediction": scored.scores}
    names = pd.Index(model.target.levels, dtype=object)
    if model.is_logistic:
        columns["prediction"] = pd.Categorical.from_codes(likeliest(scored.scores), names)
    if in_full:
        chances = probabilities(scored.scores, model.options.multi_class)
        columns |= {f"probability_{name}": chances[:, k] for k, name in enumerate(names)}
    return csv_lines(with_id(id, scored.frame, columns), on_terminal)


def show(args: Namespace) -> None:
    facts = model_facts(load_model(args.model))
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
        write_predictions(_path_columns(found), args.output)
    if args.plot:
        with atomic_write(args.plot) as stream:
            found.plot().figure.savefig(stream, format=args.plot.suffix[1:] or "png")
    _present(
        args,
        path_facts(found, options, data.target) | _source_facts(args, data),
        report.print_path,
    )


def _path_columns(found: FittedPath) -> dict[str, Any]:
    """The alphas, the intercepts, and the coefficients of the terms that ever enter."""
    prefixes = [f"{name}: " for name in found.classes] if found.coefs.ndim > 2 else [""]
    intercepts, names = found.intercepts.reshape(-1, len(prefixes)), found.names
    return (
        {"(alpha)": found.alphas}
        | {f"{prefix}(intercept)": intercepts[:, k] for k, prefix in enumerate(prefixes)}
        | {names[j]: found.table[:, j] for j in sorted(found.order_of_entry()[0])}
    )


def _dataset(args: Namespace, rows: Rows) -> Dataset:
    from lasso.inputs.dataset import Dataset
    from lasso.inputs.families import CLASSIFICATION

    with naming(args.data):
        if wants_classes(args, rows.y):
            data = Dataset.of(rows.X, as_labels(rows.y), rows.weights, family=CLASSIFICATION)
            data = data.weighted_by_class("balanced" if args.balanced else None)
        else:
            data = Dataset.of(rows.X, rows.y, rows.weights)
    schema = with_marks(data.features.schema, args.missing)
    return data._replace(features=replace(data.features, schema=schema, layout=rows.layout))


def _source_facts(args: Namespace, data: Dataset) -> dict[str, Any]:
    return {"target_is_last_column": args.target is None and data.features.layout is None}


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
