"""Linear models in the model file format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from typing import Any

import numpy as np

from lasso.history import History
from lasso.inputs.features import MISSING, VALUE, Features
from lasso.model import LinearModel, Validation
from lasso.options import Options
from skel.mining.model_file import ModelFile, read_model, require, write_model
from skel.tables import NUMERIC, SparseLayout
from skel.tables.readers.libsvm import MAX_INDEX

REGRESSION_KIND, LOGISTIC_KIND = "linear-regression", "logistic-regression"


def save_model(model: LinearModel, path: str | PathLike[str]) -> None:
    features, support = model.features, np.flatnonzero(model.coef)
    arrays: dict[str, Any] = {"support": support, "values": model.coef.ravel()[support]}
    intercept = np.asarray(model.intercept).tolist()
    details = {"intercept": intercept, "gap": model.gap, "iterations": model.iterations}
    details["n_terms"] = features.sources.size
    if features.schema:
        arrays |= {"sources": features.sources, "codes": features.codes, "fills": features.fills}
    if features.layout:
        details["index_base"] = features.layout.index_base
    if validation := model.validation:
        arrays |= {f"cv_{name}": getattr(validation, name) for name in Validation._fields[:3]}
        details["cv_gap"] = validation.worst_gap
    if model.is_logistic:
        details |= {"total_weight": model.total_weight, "separable": model.separable}
    kind = LOGISTIC_KIND if model.is_logistic else REGRESSION_KIND
    parameters = _parameters(model.options)
    file = ModelFile(kind, features.schema, model.target, parameters, arrays, details)
    write_model(path, file)


def load_model(path: str | PathLike[str]) -> LinearModel:
    return read_model(path, {REGRESSION_KIND: _model_of, LOGISTIC_KIND: _model_of})


def _parameters(options: Options) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):  # JSON's keys are text, and a group's label may not be
            return {"named": [[plain(key), plain(entry)] for key, entry in value.items()]}
        return np.asarray(value).tolist()

    values = {field.name: getattr(options, field.name) for field in fields(options)}
    values["cv"] = options.cv if isinstance(options.cv, int) else None
    del values["split"]  # says how the model was computed, not which it is
    return {name: plain(value) for name, value in values.items()}


def _model_of(file: ModelFile) -> LinearModel:
    features, details, parameters = _features_of(file), file.details, dict(file.parameters)
    for name in ("penalty_weights", "class_weight"):
        if isinstance(weights := parameters[name], dict):
            parameters[name] = dict(weights["named"])
    n_classes, intercept = len(file.target.levels), np.array(details["intercept"], np.float64)
    require(n_classes >= 2 if file.kind == LOGISTIC_KIND else not n_classes, "its target is amiss")
    require(intercept.shape == (n_classes,) * (n_classes > 2), "its intercept has the wrong shape")
    require(details.get("total_weight", 1) > 0, "its rows have no weight")
    support = file.array("support", np.int64, (None,))
    coef = np.zeros((*intercept.shape, features.sources.size))
    require(((support >= 0) & (support < coef.size)).all(), "a coefficient has no term")
    coef.ravel()[support] = file.array("values", np.float64, support.shape)
    return LinearModel(
        features,
        file.target,
        Options(**parameters),
        coef,
        intercept if intercept.ndim else float(intercept),
        float(details["gap"]),
        int(details["iterations"]),
        History(),
        _validation_of(file) if "cv_gap" in details else None,
        float(details.get("total_weight", 1)),
        bool(details.get("separable")),
    )


def _features_of(file: ModelFile) -> Features:
    n_terms, schema = int(file.details["n_terms"]), file.schema
    require(0 < n_terms <= MAX_INDEX + 1, "its count of terms is impossible")
    if not schema:
        base = file.details.get("index_base")
        require(base in (None, 0, 1), "its index base is neither 0 nor 1")
        layout = None if base is None else SparseLayout(base, n_terms)
        return replace(Features.plain(n_terms), layout=layout)
    sources, codes = (file.array(name, np.int64, (n_terms,)) for name in ("sources", "codes"))
    in_order = (np.diff(sources) >= 0).all()
    require(in_order and np.unique(sources).tolist() == list(range(len(schema))), "terms are amiss")
    for column, own in zip(
        schema, np.split(codes, np.flatnonzero(np.diff(sources)) + 1), strict=True
    ):
        if column.kind == NUMERIC:
            fits = own.tolist() in ([VALUE], [VALUE, MISSING])
        else:
            fits = own.min() >= MISSING and own.max() < len(column.levels)
        require(fits, f"the terms of {column.name!r} are amiss")
    return Features(sources, codes, schema, file.array("fills", np.float64, (len(schema),)))


def _validation_of(file: ModelFile) -> Validation:
    errors = file.array("cv_errors", np.float64, (None, None, None))
    require(errors.size, "its cross-validation is empty")
    l1_ratios = file.array("cv_l1_ratios", np.float64, errors.shape[:1])
    alphas = file.array("cv_alphas", np.float64, errors.shape[:2])
    return Validation(l1_ratios, alphas, errors, float(file.details["cv_gap"]))
