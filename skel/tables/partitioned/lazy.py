"""A model's predictions for a Dask collection, as one that is computed only when asked."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from typing import Any

import dask
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import skel

Predict = Callable[[Any], NDArray[Any]]


def predict_lazily(predict: Predict, X: Any, example: NDArray[Any], names: Sequence[Any]) -> Any:
    """Give an array for a Dask array; for a frame, a series or a frame with the same index.

    `example` has the type of the results, and their width if each row has several, whose columns
    are then called `names`.
    """
    model = dask.delayed(predict, name=f"model-{uuid.uuid4().hex}", traverse=False)
    if hasattr(X, "chunks"):
        rows = X.rechunk({1: -1})
        if example.ndim == 1:
            return rows.map_blocks(_on_array, model, example[:0], drop_axis=1, meta=example[:0])
        chunks = rows.chunks[0], example.shape[1]
        return rows.map_blocks(_on_array, model, example[:0], chunks=chunks, meta=example[:0])
    if example.ndim == 1:
        like: Any = pd.Series(example, name="prediction")
    else:
        like = pd.DataFrame(example, columns=list(names))
    meta = like[:0].set_axis(X._meta.index)
    return X.map_partitions(_OnFrame(meta), model, meta=meta, enforce_metadata=False)


def _on_array(rows: Any, predict: Predict, empty: NDArray[Any]) -> NDArray[Any]:
    with skel.serial():  # Dask already runs the blocks side by side
        return predict(rows) if rows.shape[0] else empty


class _OnFrame:
    __name__ = "predict"

    def __init__(self, meta: Any) -> None:
        self.meta = meta

    def __call__(self, rows: pd.DataFrame, predict: Predict) -> Any:
        meta = self.meta
        values = _on_array(rows, predict, np.asarray(meta))
        if meta.ndim == 1:
            return pd.Series(values, rows.index, meta.dtype, meta.name)
        return pd.DataFrame(values, rows.index, meta.columns)
