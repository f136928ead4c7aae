"""Score a node's columns, and choose its test."""

from __future__ import annotations

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from c45.kernels import kernel, subkernel
from c45.kernels.counts import EPSILON, TIE
from c45.kernels.cuts import score_cuts
from c45.kernels.groups import score_groups
from c45.kernels.levels import count_levels, score_blocks
from c45.kernels.table import (
    GROUPS,
    NUMBER,
    Entries,
    Floats,
    Ints,
    Packing,
    Records,
    Table,
    case_of,
    class_of,
    rank_of,
    weight_of,
)
from c45.kernels.workspace import UNUSABLE, Blocks, Histogram

NO_TEST = -1


@kernel
def score_columns(
    table: Table,
    first: int,
    last: int,
    entries: Entries,
    weights: Floats,
    histogram: Histogram,
    blocks: Blocks,
    scores: Records,
    groups: Ints,
) -> None:
    """Fill `scores[first:last]`: counted columns from the cases, or a listed one from its list.

    `groups`, unless empty, gets the value groups of the one column scored.
    """
    packing, rules = table.packing, table.rules
    counted = first < table.counted.shape[1]
    if counted:
        _count(table, first, last, entries, weights, histogram)
    for c in range(first, last):
        column, score = table.columns[c], scores[c]
        if counted:
            words = column["first_cell"] // 64, table.columns[c + 1]["first_cell"] // 64
            size = _drain(histogram, words[0], words[1], packing)
            entries, weights = histogram.entries[:size], histogram.weights[:size]
        n_known, unknown = len(entries), 0.0
        while n_known and rank_of(entries[n_known - 1], packing) == column["n_values"]:
            n_known -= 1
            unknown += weight_of(case_of(entries[n_known], packing), weights)
        known = entries[:n_known]

        score["gain"], score["n_cuts"] = UNUSABLE, 0
        # One value allows no test, which also keeps a category from being tested twice.
        if n_known == 0 or rank_of(known[0], packing) == rank_of(known[-1], packing):
            continue
        if column["test"] == NUMBER:
            score_cuts(known, weights, unknown, packing, rules, blocks, score)
            continue
        n_blocks = count_levels(known, weights, packing, blocks)
        if column["test"] == GROUPS:
            score_groups(blocks, n_blocks, column["n_values"], unknown, rules, score, groups)
        else:
            score_blocks(blocks, n_blocks, unknown, rules.min_cases, score)
            score["n_branches"] = column["n_values"]


@subkernel
def _count(
    table: Table, first: int, last: int, cases: Entries, weights: Floats, histogram: Histogram
) -> None:
    """Add the cases to the histogram. Few cases mark their cells, so the rest need no visit."""
    packing, columns = table.packing, table.columns[first:last]
    class_bits = packing.rank_shift - packing.class_shift
    touched = histogram.touched[columns[0]["first_cell"] // 64 :]
    n_words = (table.columns[last]["first_cell"] - columns[0]["first_cell"]) // 64
    few = len(cases) * len(columns) < 96 * n_words
    if not few:
        for word in range(n_words):
            touched[word] = -1
    for i in range(len(cases)):
        label, weight = class_of(cases[i], packing), weight_of(i, weights)
        ranks = table.counted[rank_of(cases[i], packing), first:]
        for c in range(len(columns)):
            cell = np.uint32(columns[c]["first_cell"] + (np.int64(ranks[c]) << class_bits) + label)
            histogram.cells[cell] += weight
            if few:
                histogram.touched[cell >> 6] |= 1 << (cell & 63)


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
