"""A matrix too wide for memory, given as a way to make each block of its columns."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import skel
from lasso.arrays import Floats, Matrix
from lasso.inputs.matrices import require_finite
from skel.tables import DataError
from skel.tables.memory import TooLarge, fits_in_memory, free_memory

_MEMORY_PER_BYTE = 1.5  # of a matrix that is kept whole, with a working set beside it


@dataclass(frozen=True, eq=False)
class ColumnBlocks:
    """An `X` whose columns are loaded or generated a block at a time, whenever they are needed.

    Attributes:
        load: Gives block `k`, an array or a sparse matrix, and the same one at each call. It runs
            on the workers, several at once.
        n_rows: The height of every block.
        widths: The number of columns in each block.
        memory: The bytes of columns to hold between passes; a fit may take twice as many. More
            make fewer passes. By default a fifth of the free memory, and at most 4 GB.
    """

    load: Callable[[int], Any]
    n_rows: int
    widths: Sequence[int]
    memory: float | None = None

    def __post_init__(self) -> None:
        if self.n_rows < 1 or min(self.widths, default=0) < 1:
            raise DataError("ColumnBlocks needs at least one block, each with rows and columns")
        if self.memory is not None and not self.memory > 0:
            raise ValueError(f"memory must be a positive number of bytes, not {self.memory!r}")

    @classmethod
    def from_files(
        cls, paths: Iterable[str | PathLike[str]], memory: float | None = None
    ) -> ColumnBlocks:
        """Take blocks, in the order given, from `numpy.save` and `scipy.sparse.save_npz` files."""
        if isinstance(paths, str | PathLike):
            raise TypeError(f"paths must list the files in order, not be one path: {paths}")
        files = [Path(path) for path in paths]
        shapes = [_shape_of(file) for file in files]
        n_rows = shapes[0][0] if shapes else 0
        return cls(functools.partial(_load_file, files), n_rows, [p for _, p in shapes], memory)

    @property
    def shape(self) -> tuple[int, int]:
        """The counts of rows and of columns in all."""
        return self.n_rows, int(sum(self.widths))

    def block(self, k: int) -> Matrix:
        """Load a block, and check it."""
        block = self.load(k)
        block = block if sparse.issparse(block) else np.asarray(block)
        if block.shape != (wanted := (self.n_rows, self.widths[k])):
            raise DataError(f"column block {k} should have the shape {wanted}, not {block.shape}")
        if block.dtype.kind not in "biuf":
            raise DataError(f"column block {k} should hold real numbers, not {block.dtype}")
        return block

    def times(self, coef: Floats) -> Floats:
        """Give `X @ coef`. Blocks whose coefficients are all zero are not loaded."""
        if len(coef) != self.shape[1]:
            raise DataError(f"X has {self.shape[1]} features, but the model has {len(coef)}")
        runs = enumerate(np.split(coef, np.cumsum(self.widths)[:-1]))
        products = skel.farm(self._product).stream((k, run) for k, run in runs if run.any())
        return sum(products, np.zeros((self.n_rows, *coef.shape[1:])))

    def _product(self, run: tuple[int, Floats]) -> Floats:
        block = self.block(run[0])
        if not np.isfinite(product := block @ run[1]).all():
            require_finite(block, 0, sum(self.widths[: run[0]]))
        return product


def unless_too_large(X: Any) -> Any:
    """Give a Dask array that the workers can keep, or else its strips of columns, on demand."""
    runtime, (n, p) = skel.current(), X.shape
    if runtime.remote:
        fits = not X.nbytes > (runtime.memory or math.inf) * runtime.workers / 2
    else:
        fits = math.isnan(X.nbytes) or fits_in_memory(_MEMORY_PER_BYTE * X.nbytes)
    if fits or skel.is_persisted(X):
        return X
    if p > n and X.numblocks[1] > 1:
        return ColumnBlocks(functools.partial(_column_strip, X), n, X.chunks[1])
    if not runtime.remote and not sparse.issparse(X._meta):
        raise TooLarge(_MEMORY_PER_BYTE * X.nbytes, free_memory())
    return X


def _column_strip(X: Any, k: int) -> Matrix:
    return X.blocks[:, k].compute(scheduler="synchronous")


def _shape_of(path: Path) -> tuple[int, ...]:
    if path.suffix == ".npz":
        with np.load(path) as archive:
            shape = tuple(archive["shape"].tolist()) if "shape" in archive else ()
    else:
        shape = np.load(path, mmap_mode="r").shape
    if len(shape) != 2:
        raise DataError(f"{path} does not hold a matrix")
    return shape


def _load_file(files: list[Path], k: int) -> Matrix:
    path = files[k]
    return sparse.load_npz(path) if path.suffix == ".npz" else np.load(path, mmap_mode="r")
