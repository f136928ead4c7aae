"""Score a node's columns, and choose its test."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from c45.kernels import inlined, kernel, subkernel
from c45.kernels.counts import EPSILON, TIE, total
from c45.kernels.prefetch import AHEAD, prefetch
from c45.kernels.scoring.cuts import count_stretches, score_cuts
from c45.kernels.scoring.groups import score_groups
from c45.kernels.scoring.levels import count_levels, score_blocks
from c45.kernels.table import (
    GROUPS,
    NUMBER,
    Entries,
    Floats,
    Packing,
    Records,
    Table,
    class_of,
    count_known,
    rank_of,
    weight_of,
)
from c45.kernels.workspace import UNUSABLE, Blocks, Histogram, Scores

NO_TEST = -1
_ANY_DEPTH = np.iinfo(np.int32).max


@kernel
def score_columns(
    table: Table,
    first: int,
    last: int,
    entries: Entries,
    weights: Floats,
    weight: float,
    depth: int,
    histogram: Histogram,
    blocks: Blocks,
    scores: Scores,
) -> None:
    """Score the columns from `first` up to `last`, at a node of this `weight` and `depth`.

    Counted columns are scored from the node's cases, and a listed one from its list. `scores` also
    remember which columns are spent, so nodes that share them must come depth first.
    """
    packing, rules = table.packing, table.rules
    counted = first < table.counted.shape[1]
    if counted:
        _count(table, first, last, entries, weights, scores.columns, depth, histogram)
    for c in range(first, last):
        column, score = table.columns[c], scores.columns[c]
        score["gain"], score["n_cuts"] = UNUSABLE, 0
        if score["useful_to"] < depth:
            continue
        score["useful_to"] = depth  # until it proves to have two values, and cases enough
        if counted:
            words = column["first_cell"] // 64, table.columns[c + 1]["first_cell"] // 64
            size = _drain(histogram, words[0], words[1], packing)
            entries, weights = histogram.entries[:size], histogram.weights[:size]
        known = entries[: count_known(entries, column["n_values"], packing)]
        # One value allows no test, which also keeps a category from being tested twice.
        if len(known) == 0 or rank_of(known[0], packing) == rank_of(known[-1], packing):
            continue

        if column["test"] == NUMBER:
            size = count_stretches(known, weights, packing, blocks)
        else:
            size = count_levels(known, weights, packing, blocks)
        known_weight = total(blocks.spare[0])
        unknown = max(weight - known_weight, 0.0) if len(known) < len(entries) else 0.0
        if column["test"] == GROUPS:
            n_levels, groups = column["n_values"], scores.groups[column["first_level"] :]
            score_groups(blocks, blocks.pairing, size, n_levels, unknown, rules, score, groups)
        elif column["test"] == NUMBER:
            if known_weight < 2 * rules.min_cases - TIE:
                continue
            score_cuts(known, weights, size, unknown, packing, rules, blocks, score)
        else:
            score_blocks(blocks, size, unknown, rules.min_cases, score)
            score["n_branches"] = column["n_values"]
            if score["gain"] == UNUSABLE:
                continue
        score["useful_to"] = _ANY_DEPTH


@subkernel
def _count(
    table: Table,
    first: int,
    last: int,
    cases: Entries,
    weights: Floats,
    scores: Records,
    depth: int,
    histogram: Histogram,
) -> None:
    """Add the cases to the histogram. Few cases mark their cells, so the rest need no visit."""
    packing, starts = table.packing, histogram.starts[first:last]
    class_bits, n_columns, n_cells = packing.rank_shift - packing.class_shift, 0, 0
    for c in range(first, last):
        useful = scores[c]["useful_to"] >= depth
        histogram.starts[c] = np.int32(table.columns[c]["first_cell"]) if useful else -1
        n_columns += useful
        n_cells += useful * (table.columns[c]["n_values"] + 1) << class_bits
    few = 2 * len(cases) * n_columns < 3 * n_cells
    for c in range(first, first if few else last):
        if histogram.starts[c] >= 0:
            _mark(histogram, histogram.starts[c], (table.columns[c]["n_values"] + 1) << class_bits)
    for i in range(0, len(cases), 2):  # two at a time, so that their loads and stores overlap
        row_a, class_a, weight_a = _take_case(table, cases, weights, i)
        row_b, class_b, weight_b = _take_case(table, cases, weights, i + 1)
        ranks_a, ranks_b = table.counted[row_a, first:], table.counted[row_b, first:]
        for c in range(len(starts)):
            if starts[c] < 0:
                continue
            a = np.uint32(starts[c] + (np.int64(ranks_a[c]) << class_bits) + class_a)
            b = np.uint32(starts[c] + (np.int64(ranks_b[c]) << class_bits) + class_b)
            histogram.cells[a] += weight_a
            histogram.cells[b] += weight_b
            if few:
                histogram.touched[a >> 6] |= 1 << (a & 63)
                histogram.touched[b >> 6] |= 1 << (b & 63)


@inlined
def _take_case(table: Table, cases: Entries, weights: Floats, i: int) -> tuple[Any, Any, float]:
    """A case's row, class and weight. Past the end, it is the last one at no weight."""
    last, packing = len(cases) - 1, table.packing
    prefetch(table.counted, rank_of(cases[np.uint64(min(i + AHEAD, last))], packing))
    case = np.uint64(min(i, last))
    weight = weight_of(case, weights) if i <= last else 0.0
    return rank_of(cases[case], packing), class_of(cases[case], packing), weight


@subkernel
def _mark(histogram: Histogram, first_cell: int, n_cells: int) -> None:
    for cell in range(0, n_cells, 64):
        left = n_cells - cell
        histogram.touched[(first_cell + cell) >> 6] = (1 << left) - 1 if left < 64 else -1


@subkernel
def _drain(histogram: Histogram, first_word: int, last_word: int, packing: Packing) -> int:
    """Empty one column's cells into a short weighted list, and return its length."""
    size = 0
    for word in range(first_word, last_word):
        bits = histogram.touched[word]
        histogram.touched[word] = 0
        while bits:
            cell = np.uint32(64 * word + trailing_zeros(bits))  # type: ignore[call-arg]
            bits &= bits - 1
            place, weight = np.uint32(size), histogram.cells[cell]
            histogram.entries[place] = (cell - 64 * first_word) << packing.class_shift | size
            histogram.weights[place] = weight
            histogram.cells[cell] = 0.0
            size += weight > 0
    return size


@kernel
def choose_column(table: Table, scores: Records) -> int:
    """The column to test: the best gain ratio among those of at least average gain, or NO_TEST."""
    gains, n_gains = 0.0, 0
    for c in range(len(scores)):
        if scores[c]["gain"] > -EPSILON and table.columns[c]["in_mean"]:
            gains += scores[c]["gain"]
            n_gains += 1
    mean_gain = gains / n_gains if n_gains else np.inf

    best, best_worth = NO_TEST, -EPSILON
    for attribute in range(len(scores)):
        c = table.declared_order[attribute]
        gain, split_info = scores[c]["gain"], scores[c]["split_info"]
        if gain <= -EPSILON:
            continue
        if not table.rules.gain_ratio:
            worth = gain
        elif gain >= mean_gain - EPSILON - TIE and split_info > EPSILON:
            worth = gain / split_info
        else:
            continue
        if worth > best_worth + TIE:
            best, best_worth = c, worth
    return best
