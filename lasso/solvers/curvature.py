"""The curvature of a loss on a working set, packed for coordinate descent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso import penalties
from lasso.arrays import Floats, Image, Indices
from lasso.compiled import TIGHT_LOOP, as_input, method
from lasso.crowding import block_crowding, sizes_and_steepest
from lasso.designs.lines import ColumnsInRows, Lines
from lasso.designs.moments import CONSTANT
from skel import read_only
from skel.kernels import kernel, subkernel

_POWER_ITERATIONS = 3
_OVERSTEP = 1.3  # few steps lie along a group's stiffest direction, and any under 2 descends


class Curvature(NamedTuple):
    """The Hessian `B'B - m m'`, with the intercept, if any, eliminated.

    `B` holds the columns times the roots of the rows' curvature, in single precision. That only
    steers the steps: each round starts from an exact gradient, which corrects the one before.
    """

    columns: Lines  # B
    means: Floats  # m: the centring that sparse columns cannot carry themselves
    diagonal: Floats
    unit: float = 1.0  # of images, which keeps them within the range of single precision

    @method
    def product(self, j: int, image: Image) -> float:
        """Entry `j` of the Hessian times `d`, where `image` is `B d` and then `m·d`."""
        centring = self.means[j] * image[self.columns.length]
        return self.unit * (self.columns.dot(j, image) - centring)

    @method
    def move(self, j: int, change: float, image: Image) -> None:
        """Keep `image` current when entry `j` of `d` changes."""
        change /= self.unit
        self.columns.add_to(j, change, image)
        image[self.columns.length] += self.means[j] * change

    @method
    def square(self, w: Floats, anchor: Floats, image: Image) -> tuple[float, float]:
        """`d'Hd` for `d = w - anchor`, and a bound on its rounding error."""
        squares, scale = 0.0, self.unit * self.unit
        for i in range(self.columns.length):
            squares += np.float64(image[i]) * np.float64(image[i])
        rounding = squares * (1e-6 if image.itemsize == 4 else 1e-10)
        return scale * (squares - image[self.columns.length] ** 2), scale * rounding

    def images(self, count: int) -> Image:
        """Zeros, in single precision where that is quicker and no centring can cancel them."""
        precision = np.float32 if self.columns.positions is None else np.float64
        return np.zeros((count, self.columns.length + 1), precision)

    def group_bounds(self, norm: penalties.Norm, excess: Floats) -> Floats:
        """The curvature for each group's steps, as `excess` times its largest diagonal entry.

        Where `excess` is zero it is measured and filled in, so that a caller can keep it.
        """
        if excess.size == self.diagonal.size:
            return self.diagonal.copy()
        sizes, steepest = sizes_and_steepest(norm.spread(np.arange(excess.size)), self.diagonal)
        (new,), image = (excess == 0).nonzero(), self.images(1)[0]
        in_range = self._replace(unit=float(steepest.max()) ** 0.5 or 1.0)

        def times(v: Floats) -> Floats:
            product = np.zeros_like(v)
            _multiply_within(in_range, norm, new, v, image, product)
            return product

        if new.size:
            found = block_crowding(times, sizes, steepest, _POWER_ITERATIONS)
            excess[new] = (found / np.where(sizes > 1, _OVERSTEP, 1.0) * (steepest > 0))[new]
        return excess * steepest


def pack(
    columns: Lines | ColumnsInRows, scales: Floats, row_curvature: Floats, centred: bool
) -> Curvature:
    """Copy `columns`, each times its scale, into one run of memory."""
    counts = columns.stops - columns.starts
    stops = counts.cumsum()
    starts, size, positions = stops - counts, int(stops[-1]), columns.positions
    if positions is not None and 2 * size > positions.size:  # a copy would add little but bulk
        starts, stops, size = columns.starts, columns.stops, positions.size
    elif columns.positions is not None:
        positions = np.empty(size, np.uint32)
        _copy_positions(columns, starts, positions)
        positions = read_only(positions)
    values, (means, diagonal) = np.empty(size, np.float32), np.empty((2, counts.size))
    roots = np.sqrt(row_curvature)
    for run, some in columns.runs():
        found = np.empty((2, some.starts.size))
        _pack(some, as_input(scales[run]), roots, bool(centred), starts[run], values, *found)
        means[run], diagonal[run] = found
    if not np.isfinite(diagonal).all():
        raise ValueError("X holds values beyond 1e38: rescale them, or set standardize=True")
    packed = Lines(starts, stops, positions, read_only(values), columns.length)
    return Curvature(packed, means, diagonal)


@kernel(**TIGHT_LOOP)
def _copy_positions(columns: Lines, starts: Indices, positions: NDArray[np.uint32]) -> None:
    for j in range(starts.size):
        start, count = columns.extent(j)
        to = starts[j]
        for k in range(count):
            positions[np.uint64(to + k)] = columns.entry_at(start, k)[0]


@kernel(**TIGHT_LOOP)
def _pack(
    columns: Lines,
    scales: Floats,
    roots: Floats,
    centred: bool,
    starts: Indices,
    values: NDArray[np.float32],
    means: Floats,
    diagonal: Floats,
) -> None:
    weight = 1e-300
    for i in range(roots.size):
        weight += roots[i] * roots[i]
    for j in range(starts.size):
        start, count = columns.extent(j)
        to, scale, shift = starts[j], scales[j], 0.0
        if centred and count == columns.length:
            for k in range(count):
                shift += roots[k] * roots[k] * columns.entry_at(start, k)[1]
            shift /= weight
        total, squares = 0.0, 0.0
        for k in range(count):
            i, value = columns.entry_at(start, k)
            rounded = np.float32(scale * roots[i] * (value - shift))
            values[np.uint64(to + k)] = rounded
            total += roots[i] * rounded
            squares += np.float64(rounded) * np.float64(rounded)
        means[j] = total / np.sqrt(weight) if centred else 0.0
        diagonal[j] = squares - means[j] * means[j]
        if diagonal[j] < CONSTANT * squares + weight * (CONSTANT * scale * shift) ** 2:
            means[j] = diagonal[j] = 0.0
            for k in range(count):
                values[to + k] = 0.0


@kernel(**TIGHT_LOOP)
def _multiply_within(
    curvature: Curvature,
    norm: penalties.Norm,
    groups: Indices,
    v: Floats,
    image: Image,
    product: Floats,
) -> None:
    """Multiply each of some groups of `v` by its own block of the Hessian."""
    for k in groups:
        start, stop = norm.span(k)
        for j in range(start, stop):
            curvature.move(j, v[j], image)
        for j in range(start, stop):
            product[j] = curvature.product(j, image)
        _clear(curvature.columns, start, stop, image)


@subkernel(**TIGHT_LOOP)
def _clear(columns: Lines, first: int, last: int, image: Image) -> None:
    """Zero what some columns have touched, at no more than the cost of reading them."""
    image[columns.length] = 0.0
    if (last - first) * columns.extent(first)[1] >= columns.length:
        for i in range(image.size):
            image[i] = 0.0
        return
    for j in range(first, last):
        start, count = columns.extent(j)
        for k in range(count):
            image[columns.entry_at(start, k)[0]] = 0.0
