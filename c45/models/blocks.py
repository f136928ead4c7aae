"""Hand a table's rows to kernels: in runs that workers share, and blocks that fit in a cache."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from skel import read_only

_VALUES_IN_CACHE = 1 << 17
_LEAST_BLOCK, _MOST_BLOCK = 1 << 9, 1 << 14
_LEAST_ROWS_ON_THREADS = 1 << 14
_LEAST_ROWS_ON_DASK = 1 << 18
_MOST_RESULTS = 1 << 20  # of a run, so that later runs use the same memory

# As `c45.learn.learn` takes them. A matrix of floats may stand for the list.
Columns = Sequence[NDArray[Any]] | NDArray[Any]


class Block(NamedTuple):
    """Some rows, as `c45.kernels.classifying` reads them."""

    cells: NDArray[Any]
    starts: NDArray[np.intp]
    stride: int


class Rows(NamedTuple):
    """A run of rows, of which a model reads only some columns."""

    columns: Columns
    read: NDArray[np.intp]
    size: int

    def in_parallel(
        self, work: Callable[..., NDArray[Any]], model: Any, width: int = 1
    ) -> NDArray[Any]:
        """Join the results of `work(rows, model)` for shorter runs. A row gives `width` values."""
        step = self.size
        if self.size > _LEAST_ROWS_ON_THREADS and (runtime := skel.current()).workers > 1:
            least = _LEAST_ROWS_ON_DASK if runtime.remote else _LEAST_ROWS_ON_THREADS
            step = max(least, min(-(-self.size // (4 * runtime.workers)), _MOST_RESULTS // width))
        if self.size <= step:
            return work(self, model)
        work_on_all = skel.farm(work, batch=1, using={"model": skel.share(model)})
        results, joined = work_on_all.stream(map(self.part, self.spans(step))), np.empty(0)
        for span, result in zip(self.spans(step), results, strict=True):
            if not span.start:
                joined = np.empty((self.size, *result.shape[1:]), result.dtype)
            joined[span] = result
        return joined

    def spans(self, step: int) -> Iterator[slice]:
        return (slice(at, min(at + step, self.size)) for at in range(0, self.size, step))

    def part(self, span: slice) -> Rows:
        columns, size = self.columns, span.stop - span.start
        if isinstance(columns, np.ndarray):
            return Rows(columns[:, span], self.read, size)
        return Rows(
            [columns[at][span] for at in self.read.tolist()], np.arange(len(self.read)), size
        )

    def by_column(self, span: slice) -> NDArray[np.float64]:
        """Copy the values that are read, one column after another."""
        if isinstance(self.columns, np.ndarray):
            return self.columns[self.read, span].astype(np.float64, "C", copy=False).reshape(-1)
        # In one call, as threads wait for each other between calls.
        parts = [self.columns[at][span] for at in self.read.tolist()]
        return np.concatenate(parts or [[]], dtype=np.float64)

    def blocks(self, n_classes: int) -> Iterator[tuple[slice, Block]]:
        """A matrix that is stored by row is read where it lies."""
        columns, n_read = self.columns, len(self.read)
        size = min(max(_VALUES_IN_CACHE // (n_read + n_classes), _LEAST_BLOCK), _MOST_BLOCK)
        for span in self.spans(size):
            if isinstance(columns, np.ndarray) and columns.flags.f_contiguous:
                cells, starts, stride = columns.T[span].reshape(-1), self.read.copy(), len(columns)
            else:
                cells, stride = self.by_column(span), 1
                starts = np.arange(n_read) * (span.stop - span.start)
            yield span, Block(read_only(cells), starts, stride)
