"""Score a file of any size, a piece at a time."""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from lasso.arrays import Floats
from lasso.cli.inputs import is_libsvm
from lasso.model import LinearModel
from skel import tables
from skel.mining.commands import table_options
from skel.tables import SparseLayout, Table
from skel.tables.contents import as_coded, holds_numbers
from skel.tables.frames import Frame, single_column
from skel.tables.partitioned.pieces import Piece
from skel.tables.partitioned.pieces.text import line_pieces
from skel.tables.partitioned.streaming import PIECE_BYTES, TableStream, stream_pieces
from skel.tables.problems import require_columns
from skel.tables.schema import Column, default_names

Result = TypeVar("Result")


class Scored(NamedTuple):
    scores: Floats
    frame: Frame  # the file's columns; of a LIBSVM file, only the target


def score_file(
    path: Path,
    args: Namespace,
    model: LinearModel,
    finish: Callable[[Scored], Result],
    labelled: bool = False,
) -> Iterator[Result]:
    """Yield `finish(scored)` for each piece, read as the model's training file was."""
    features = model.features
    if is_libsvm(path, args.format) or (features.layout and not args.format):
        pieces = tables.open_table(path, encoding=args.encoding).pieces(PIECE_BYTES, line_pieces)
        return stream_pieces(pieces, functools.partial(_score_libsvm, model, finish))
    # An array's columns have no names, so they match by position.
    schema = features.schema or tuple(map(Column, default_names(features.n_columns)))
    files = tables.open_table(path, **table_options(args, scoring=True))
    stream = TableStream(files, schema, (model.target,) * labelled)
    return stream.map(functools.partial(_score_table, model, finish))


def score_labelled(path: Path, args: Namespace, model: LinearModel) -> tuple[Floats, Any, Any]:
    """Give a test file's scores, its target and its weights, if it has any."""
    keep = functools.partial(_with_target, model.target.name, args.weights)
    scores, targets, weights = zip(*score_file(path, args, model, keep, labelled=True), strict=True)
    y = pd.concat(targets, ignore_index=True).rename(model.target.name)
    return np.concatenate(scores), y, None if weights[0] is None else np.concatenate(weights)


def _with_target(target: str, weights: str | None, scored: Scored) -> tuple[Floats, Any, Any]:
    scores, frame = scored
    require_columns([target], frame.names)
    name, values = single_column(frame.only(target), target)
    if holds_numbers(name, values):
        y = pd.Series(values)
    else:
        codes, levels = as_coded(name, values)
        y = pd.Series(np.array([*levels, None], object)[codes], dtype=object)
    if weights is None or weights not in frame.names:
        return scores, y, None
    return scores, y, tables.numeric_target(frame.only(weights), frame.n_rows)[1]


def _score_table(
    model: LinearModel, finish: Callable[[Scored], Result], frame: Frame, table: Table
) -> Result:
    if model.features.schema:
        return finish(Scored(model.scores(table), frame))
    return finish(Scored(model.predict(np.column_stack(table.columns)), frame))


def _score_libsvm(model: LinearModel, finish: Callable[[Scored], Result], piece: Piece) -> Result:
    layout = model.features.layout or SparseLayout(1, model.features.n_columns)
    with piece.as_file() as path:
        X, y = tables.read_sparse(path, layout=layout, encoding=piece.options.encoding)
    frame = Frame([model.target.name], [pd.Series(y)], len(y), named=True)
    return finish(Scored(model.predict(X), frame))
