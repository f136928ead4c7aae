"""The score of a categorical column with a branch for each level."""

from __future__ import annotations

from typing import Any

from c45.kernels import subkernel
from c45.kernels.counts import TIE, add, clear, information, total, xlogx
from c45.kernels.table import Entries, Floats, Packing, case_of, class_of, rank_of, weight_of
from c45.kernels.workspace import UNUSABLE, Blocks


@subkernel
def count_levels(entries: Entries, weights: Floats, packing: Packing, blocks: Blocks) -> int:
    """Make a block of each level that occurs, leave their sum in `spare[0]`, and count them."""
    n_blocks, previous = 0, -1
    for i in range(len(entries)):
        entry = entries[i]
        level = int(rank_of(entry, packing))
        if level != previous:
            blocks.levels[0, n_blocks] = previous = level
            clear(blocks.counts[n_blocks])
            n_blocks += 1
        weight = weight_of(case_of(entry, packing), weights)
        blocks.counts[n_blocks - 1, class_of(entry, packing)] += weight
    clear(blocks.spare[0])
    for b in range(n_blocks):
        blocks.weights[b] = total(blocks.counts[b])
        measure_block(blocks, b)
        add(blocks.counts[b], blocks.spare[0])
    return n_blocks


@subkernel
def measure_block(blocks: Blocks, b: int) -> None:
    blocks.weight_bits[b] = bits = xlogx(blocks.weights[b])
    for k in range(blocks.counts.shape[1]):
        bits -= xlogx(blocks.counts[b, k])
    blocks.bits[b] = bits


@subkernel
def score_blocks(blocks: Blocks, n_blocks: int, unknown: float, least: float, score: Any) -> None:
    """Score a test with a branch for each block, two of which must weigh at least `least`."""
    gain, split_info = information(blocks.spare[0]), -xlogx(unknown)
    covered, n_heavy = unknown, 0
    for b in range(n_blocks):
        gain -= blocks.bits[b]
        split_info -= blocks.weight_bits[b]
        covered += blocks.weights[b]
        n_heavy += blocks.weights[b] >= least - TIE
    weight = total(blocks.spare[0]) + unknown
    score["gain"] = gain / weight if n_heavy >= 2 else UNUSABLE
    score["split_info"] = (split_info + xlogx(covered)) / weight
