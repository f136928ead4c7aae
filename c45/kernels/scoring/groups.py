"""Value groups: the greedy merging of a categorical column's levels.

A block stands for the level in `levels[0]`. When one is absorbed, its level and its absorber's
are kept in the place that the last block gives up, so the groups can be read back at the end.
"""

from __future__ import annotations

from typing import Any

from c45.kernels import subkernel
from c45.kernels.counts import EPSILON, TIE, add, copy, total
from c45.kernels.scoring.levels import measure_block, score_blocks
from c45.kernels.scoring.pairs import Choice, choose_pair, worth_of
from c45.kernels.table import Ints, Rules
from c45.kernels.workspace import UNUSABLE, Blocks, Pairing

_LIGHTEST_BLOCK = 0.5
_TRACE = 0.1  # this much of other classes leaves a block pure


@subkernel
def score_groups(
    blocks: Blocks,
    pairing: Pairing | None,
    n_present: int,
    n_levels: int,
    unknown: float,
    rules: Rules,
    score: Any,
    groups: Ints,
) -> None:
    """Merge the blocks and score the result. `groups` gets each level's branch."""
    if pairing is None:  # no column has groups, and numba drops what follows
        return
    if total(blocks.spare[0]) < EPSILON:
        return
    score_blocks(blocks, n_present, unknown, 1.0, score)
    n_kept = 0
    for b in range(n_present):
        if blocks.weights[b] > _LIGHTEST_BLOCK + TIE:
            _move(blocks, b, n_kept)
            n_kept += 1
    n_blocks = _merge_pure_blocks(blocks, n_kept)
    if n_blocks < n_kept:
        score_blocks(blocks, n_blocks, unknown, 1.0, score)

    least_gain = max(score["gain"], -EPSILON) / 2
    worth = worth_of(score["gain"], score["split_info"], rules)
    pair, n_unpaired = Choice(-1, -1, n_blocks), n_blocks
    while n_blocks > 2:
        pair, worth = choose_pair(blocks, n_blocks, pair, unknown, least_gain, worth, rules)
        if pair.i < 0:
            break
        n_blocks = _merge(blocks, n_blocks, pair.i, pair.j)
    if n_blocks < n_unpaired:
        score_blocks(blocks, n_blocks, unknown, 1.0, score)
    if worth_of(score["gain"], score["split_info"], rules) <= TIE:
        score["gain"] = UNUSABLE
        return

    split_info = score["split_info"]
    score_blocks(blocks, n_blocks, unknown, rules.min_cases, score)
    score["split_info"] = split_info
    score["n_branches"] = n_blocks + (n_kept < n_levels)
    for level in range(n_levels):
        groups[level] = n_blocks
    for b in range(n_kept):
        groups[blocks.levels[0, b]] = b if b < n_blocks else groups[blocks.levels[1, b]]


@subkernel
def _move(blocks: Blocks, source: int, target: int) -> None:
    copy(blocks.counts[source], blocks.counts[target])
    blocks.weights[target] = blocks.weights[source]
    blocks.bits[target] = blocks.bits[source]
    blocks.weight_bits[target] = blocks.weight_bits[source]
    blocks.levels[0, target] = blocks.levels[0, source]


@subkernel
def _merge(blocks: Blocks, n_blocks: int, i: int, j: int) -> int:
    """Let block i absorb block j, and return the number of blocks left."""
    add(blocks.counts[j], blocks.counts[i])
    blocks.weights[i] += blocks.weights[j]
    measure_block(blocks, i)
    absorbed, last = blocks.levels[0, j], n_blocks - 1
    _move(blocks, last, j)
    blocks.levels[0, last] = absorbed
    blocks.levels[1, last] = blocks.levels[0, i]
    return last


@subkernel
def _merge_pure_blocks(blocks: Blocks, n_blocks: int) -> int:
    counts, weights = blocks.counts, blocks.weights
    i = 0
    while i < n_blocks - 1:
        k = 0
        while k < counts.shape[1] - 1 and counts[i, k] < _TRACE - TIE:
            k += 1
        if weights[i] - counts[i, k] <= _TRACE + TIE:
            j = i + 1
            while j < n_blocks:
                if weights[j] - counts[j, k] <= _TRACE + TIE:
                    n_blocks = _merge(blocks, n_blocks, i, j)
                else:
                    j += 1
        i += 1
    return n_blocks
