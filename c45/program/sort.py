"""Rank every column once, in parallel, and build the shared table."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels import ranking
from c45.kernels.counts import TIE
from c45.kernels.estimates import deviate_for
from c45.kernels.table import COLUMN, GROUPS, LEVELS, NUMBER, Entries, Floats, Packing, Rules, Table
from c45.options import Options
from c45.program.cases import UNWEIGHTED, Cases
from c45.program.grain import SHORTEST_SHARED_COLUMN, in_this_process
from skel import read_only

_MOST_ROWS = 500_000_000  # a case's number and two flags share 31 bits
_MOST_COUNTED_VALUES = 255  # a byte, with one rank left for unknown values
_MOST_CELLS = 1 << 13  # of one column's histogram
_MANY_VALUED = 0.3  # levels per case, from which a column's gain stays out of the mean


class Ranked(NamedTuple):
    """One column's ranks."""

    ranks: NDArray[Any]
    n_values: int
    complete: bool  # no value is unknown
    values: Floats | None  # the number that each rank stands for; None for a category
    entries: Entries | None = None  # its list, unless it is counted


class Legend(NamedTuple):
    """What the table's columns and ranks stand for."""

    attributes: NDArray[np.intp]  # by column
    values: list[Floats | None]  # by attribute: the number that each rank stands for


def sort_table(
    columns: Sequence[NDArray[Any]],
    n_levels: Sequence[int | None],
    labels: NDArray[Any],
    n_classes: int,
    weights: Floats | None,
    options: Options,
    total_weight: float | None = None,
) -> tuple[Table, Legend, Cases]:
    """Return the table, its legend and the root's cases.

    `total_weight` is that of the training set, if these rows are only a part of it.
    """
    most_branches = max([2, *(n for n in n_levels if n)])
    packing = _packing(len(labels), n_classes, most_branches)
    cases = np.arange(len(labels), dtype=np.int64)
    cases *= (1 << packing.rank_shift) + 1
    cases |= np.left_shift(labels, packing.class_shift, dtype=np.int64)

    ranked = _rank_all(zip(columns, n_levels, strict=True), read_only(cases), packing)
    attributes = np.array([column.entries is not None for column in ranked]).argsort(kind="stable")
    legend = Legend(attributes, [column.values for column in ranked])
    ranked = [ranked[attribute] for attribute in attributes.tolist()]
    lists = [column.entries for column in ranked if column.entries is not None]
    n_counted = len(ranked) - len(lists)

    if total_weight is None:
        total_weight = len(labels) if weights is None else float(weights.sum())
    described = _describe(ranked, packing, total_weight, options.subsets)
    counted = _stack(ranked[:n_counted], np.empty((len(labels), n_counted), np.uint8).T).T
    listed = _stack(ranked[n_counted:], np.empty((len(lists), len(labels)), np.int32))
    # Read-only from the start, as workers see them, so that numba compiles for one kind of table.
    table = Table(
        read_only(described),
        read_only(attributes.argsort().astype(np.int32)),
        read_only(counted),
        read_only(listed),
        n_classes,
        most_branches,
        all(column.complete for column in ranked),
        packing,
        rules_of(options),
    )
    return table, legend, Cases([cases, *lists], case_weights(weights))


def rules_of(options: Options) -> Rules:
    confidence, gain_ratio = float(options.confidence), options.criterion == "gain_ratio"
    return Rules(float(options.min_cases), gain_ratio, confidence, deviate_for(confidence))


def case_weights(weights: Floats | None) -> Floats:
    unweighted = weights is None or bool((weights == 1).all())
    return UNWEIGHTED if unweighted else np.array(weights, np.float64)


def in_mean(columns: NDArray[Any], total_weight: float, subsets: bool) -> NDArray[np.bool_]:
    """Which columns' gains enter the mean, in a training set of this weight."""
    many_valued = columns["n_values"] >= _MANY_VALUED * total_weight - TIE
    many_valued &= columns["test"] != NUMBER
    return np.asarray(~many_valued | (many_valued.all() and not subsets))


def _packing(n_rows: int, n_classes: int, most_levels: int) -> Packing:
    case_bits, class_bits = n_rows.bit_length(), max(n_classes - 1, 1).bit_length()
    if n_rows > _MOST_ROWS:
        raise ValueError(f"a table may have {_MOST_ROWS:,} rows, and this has {n_rows:,}")
    if case_bits + class_bits + max(n_rows, most_levels).bit_length() > 63:
        raise ValueError(f"{n_rows:,} rows with {n_classes:,} classes are too many for one table")
    return Packing(case_bits, case_bits + class_bits)


def _rank_all(columns: Iterable[Any], cases: Entries, packing: Packing) -> list[Ranked]:
    rank = partial(_rank, cases=cases, packing=packing)
    if len(cases) < SHORTEST_SHARED_COLUMN:
        return list(map(rank, columns))
    with in_this_process():
        return skel.farm(rank).run(columns)


def _rank(column: tuple[NDArray[Any], int | None], cases: Entries, packing: Packing) -> Ranked:
    values, n_levels = column
    most_counted = min(_MOST_COUNTED_VALUES, _MOST_CELLS >> packing.class_bits)
    if n_levels is not None:
        return _rank_levels(values, n_levels, most_counted, cases, packing)
    numbers = read_only(np.ascontiguousarray(values, np.float64))
    return _rank_few_numbers(numbers, most_counted) or _sort_numbers(numbers, cases, packing)


def _rank_levels(
    codes: NDArray[Any], n_levels: int, most_counted: int, cases: Entries, packing: Packing
) -> Ranked:
    complete = bool(codes.min(initial=0) >= 0)
    if n_levels <= most_counted:
        return Ranked(np.minimum(codes.astype(np.uint8), n_levels), n_levels, complete, None)
    ranks = np.where(codes < 0, np.int64(n_levels), codes)
    entries = ranks << packing.rank_shift | cases & ((1 << packing.rank_shift) - 1)
    entries.sort()
    return Ranked(ranks.astype(np.int32), n_levels, complete, None, entries)


def _rank_few_numbers(numbers: Floats, most: int) -> Ranked | None:
    ranks, distinct = np.empty(len(numbers), np.uint8), np.empty((2, most))
    slots = np.full((1 << min(len(numbers).bit_length() + 1, ranking.HASH_BITS), 2), -1, np.int64)
    n_values, complete = ranking.rank_few(numbers, ranks, distinct, slots)
    return None if n_values < 0 else Ranked(ranks, n_values, complete, distinct[0, :n_values])


def _sort_numbers(numbers: Floats, cases: Entries, packing: Packing) -> Ranked:
    """Sort the entries themselves, which is several times faster than an indirect sort."""
    entries, distinct = np.empty(len(numbers), np.int64), np.empty(len(numbers))
    ranks = np.empty(len(numbers), np.int32)
    ranking.pack_keys(numbers, cases, packing, entries)
    entries.sort()
    while (n_values := ranking.rank_entries(numbers, packing, entries, distinct, ranks)) < 0:
        entries = entries[distinct.argsort(kind="stable")]
    distinct.resize(n_values, refcheck=False)
    return Ranked(
        ranks, n_values, bool(entries[-1] >> packing.rank_shift < n_values), distinct, entries
    )


def _stack(ranked: Sequence[Ranked], rows: NDArray[Any]) -> NDArray[Any]:
    for row, column in zip(rows, ranked, strict=True):
        row[:] = column.ranks
    return rows


def _describe(
    ranked: Sequence[Ranked], packing: Packing, total_weight: float, subsets: bool
) -> NDArray[Any]:
    """A record for each column, and one more that marks the end of the histogram."""
    records, n_cells, n_grouped = [], 0, 0
    for _, n_values, _, values, entries in ranked:
        test = NUMBER if values is not None else GROUPS if subsets and n_values > 2 else LEVELS
        records.append((test, n_values, n_cells, n_grouped, False))
        n_grouped += n_values if test == GROUPS else 0
        if entries is None:
            n_cells += math.ceil(((n_values + 1) << packing.class_bits) / 64) * 64
    columns = np.array([*records, (NUMBER, 0, n_cells, n_grouped, False)], COLUMN)
    columns["in_mean"][:-1] = in_mean(columns[:-1], total_weight, subsets)
    return columns
