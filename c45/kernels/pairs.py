"""Which two blocks of levels to merge next.

C4.5 tries every pair before every merger, which is cubic in the levels. With many levels, each
block keeps a ceiling on the worth of its pairs with the blocks that are older than it. A merger
makes one new block and leaves all other ceilings true, so few pairs need trying again.

A merger that loses `loss` bits of gain and `shrink` bits of split information is worth at least v
when `v * shrink - loss`, its surplus at v, reaches `v * split_bits - gain_bits`. A ceiling is the
greatest surplus at one v, and the steepest slope at which a surplus can rise with v.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from c45.kernels import subkernel
from c45.kernels.counts import EPSILON, TIE, first_maximum, information, total, xlogx
from c45.kernels.table import Ints, Records, Rules
from c45.kernels.workspace import Blocks

_LEAST_IMPROVEMENT = 1e-5
_FEW_BLOCKS = 12
_DRIFT = 16 * TIE  # how far a chain of ties may lead down before every pair must be tried


class _Search(NamedTuple):
    """The grouping as it stands."""

    n_blocks: int
    weight: float
    gain_bits: float
    split_bits: float
    n_whole: int  # blocks that weigh at least 1
    barred: int  # the block that takes no part, or -1
    least_gain: float
    must_merge: bool


@subkernel
def worth_of(gain: float, split_info: float, rules: Rules) -> float:
    if rules.gain_ratio:
        return gain / split_info if gain >= -TIE and split_info > EPSILON else -EPSILON
    return gain if split_info > 0 and gain > -EPSILON else -EPSILON


@subkernel
def forget_ceilings(blocks: Blocks, ceilings: Records | None, n_blocks: int) -> None:
    if ceilings is not None:
        for b in range(n_blocks):
            ceiling = ceilings[blocks.levels[0, b]]
            ceiling["age"], ceiling["surplus"] = n_blocks + 1 + b, math.inf
            ceiling["worth"] = ceiling["slope"] = 0.0


@subkernel
def choose_pair(
    blocks: Blocks,
    ceilings: Records | None,
    n_blocks: int,
    unknown: float,
    least_gain: float,
    worth: float,
    rules: Rules,
) -> tuple[int, int]:
    """The next two blocks to merge, or (-1, -1) to stop."""
    weights = blocks.weights[:n_blocks]
    split_bits = xlogx(total(weights) + unknown) - xlogx(unknown)
    n_whole = n_heavy = 0
    for b in range(n_blocks):
        split_bits -= xlogx(weights[b])
        n_whole += weights[b] >= 1 - TIE
        n_heavy += weights[b] >= rules.min_cases - TIE
    search = _Search(
        n_blocks,
        total(blocks.spare[0]) + unknown,
        information(blocks.spare[0]) - total(blocks.bits[:n_blocks]),
        split_bits,
        n_whole,
        first_maximum(weights, 0) if n_heavy < 3 else -1,
        least_gain,
        not rules.gain_ratio or n_heavy < 2,
    )
    if ceilings is None:
        i, j, best, _ = _scan(blocks, search, rules, 0, n_blocks, None)
    else:
        i, j, best = _scan_under_ceilings(blocks, ceilings, search, rules)
    return (i, j) if search.must_merge or best >= worth + _LEAST_IMPROVEMENT else (-1, -1)


@subkernel
def _merger(blocks: Blocks, i: int, j: int) -> tuple[float, float]:
    """The bits of gain, and of split information, that merging two blocks loses."""
    weights, counts = blocks.weights, blocks.counts
    joint_bits = xlogx(weights[i] + weights[j])
    shrink = joint_bits - xlogx(weights[i]) - xlogx(weights[j])
    for k in range(counts.shape[1]):
        joint_bits -= xlogx(counts[i, k] + counts[j, k])
    return joint_bits - blocks.bits[i] - blocks.bits[j], shrink


@subkernel
def _scan(
    blocks: Blocks, search: _Search, rules: Rules, first: int, last: int, next_live: Ints | None
) -> tuple[int, int, float, float]:
    """C4.5's choice among the pairs (i, j) with i in a range, and its worth and gain.

    Pairs without a live block are passed over. `next_live[b]` is the first one from `b` on.
    """
    best_i = best_j = -1
    best_worth, best_gain = 0.0, -EPSILON
    for i in range(first, last):
        j = i
        while True:
            j += 1
            if next_live is not None:  # noqa: SIM102 (numba drops only a test on its own)
                if next_live[i] != i:
                    j = next_live[j]
            if j >= search.n_blocks or i == search.barred:
                break
            loss, shrink = _merger(blocks, i, j)
            gain = (search.gain_bits - loss) / search.weight
            if search.n_whole - (blocks.weights[i] >= 1 - TIE) - (blocks.weights[j] >= 1 - TIE) < 1:
                gain = -EPSILON  # the pair itself weighs over 1, but no other block does
            worth = worth_of(gain, (search.split_bits - shrink) / search.weight, rules)
            if j != search.barred and (
                worth >= best_worth - TIE
                or gain >= search.least_gain - TIE > best_gain
                or (best_i < 0 and search.must_merge)
            ):
                best_i, best_j, best_worth, best_gain = i, j, worth, gain
    return best_i, best_j, best_worth, best_gain


@subkernel
def _scan_under_ceilings(
    blocks: Blocks, ceilings: Records, search: _Search, rules: Rules
) -> tuple[int, int, float]:
    """What `_scan` would choose from all the pairs. The first of the two becomes the youngest.

    A scan takes the best pair whatever came before it, so it can start there. After that, only a
    tie can replace it, unless it falls short of the least gain while other pairs need not.
    """
    n_blocks, i, j, worth, sure = search.n_blocks, -1, -1, 0.0, False
    best = _best_worth(blocks, ceilings, search, rules) if n_blocks > _FEW_BLOCKS else 0.0
    if best > _DRIFT:
        next_live = blocks.levels[1]  # in use only past the last block
        kept, next_live[n_blocks] = next_live[n_blocks], n_blocks
        for b in range(n_blocks - 1, -1, -1):
            live = _may_reach(ceilings[blocks.levels[0, b]], best - _DRIFT, search, rules)
            next_live[b] = b if live else next_live[b + 1]
        first, top = n_blocks - 2, best - TIE / 2
        while first and _scan(blocks, search, rules, first, first + 1, next_live)[2] < top:
            first -= 1
        i, j, worth, gain = _scan(blocks, search, rules, first, n_blocks, next_live)
        next_live[n_blocks] = kept
        none_has_enough = search.gain_bits / search.weight < search.least_gain - 2 * TIE
        sure = worth >= best - _DRIFT + TIE and (gain >= search.least_gain - TIE or none_has_enough)
    if not sure:
        i, j, worth, _ = _scan(blocks, search, rules, 0, n_blocks, None)
    if i >= 0:
        merged = ceilings[blocks.levels[0, i]]
        merged["age"], merged["surplus"] = n_blocks, math.inf
    return i, j, worth


@subkernel
def _best_worth(blocks: Blocks, ceilings: Records, search: _Search, rules: Rules) -> float:
    """The worth of the best pair, to within a part of a tie."""
    youngest, levels = 0, blocks.levels[0]
    for b in range(search.n_blocks):
        if ceilings[levels[b]]["age"] < ceilings[levels[youngest]]["age"]:
            youngest = b
    best = search.gain_bits / search.split_bits if rules.gain_ratio else 0.0
    at, best = best, _renew(blocks, ceilings, youngest, best, search, rules)
    for b in range(search.n_blocks):
        ceiling = ceilings[levels[b]]
        if b == search.barred or b == youngest:
            continue
        if _may_reach(ceiling, best + TIE / 4, search, rules):
            best = max(best, _renew(blocks, ceilings, b, max(at, best), search, rules))
    return best


@subkernel
def _may_reach(ceiling: Any, worth: float, search: _Search, rules: Rules) -> bool:
    if not rules.gain_ratio:
        return ceiling["surplus"] >= worth * search.weight - search.gain_bits
    surplus = ceiling["surplus"] + max(0.0, worth - ceiling["worth"]) * ceiling["slope"]
    return surplus >= worth * search.split_bits - search.gain_bits


@subkernel
def _renew(
    blocks: Blocks, ceilings: Records, b: int, at: float, search: _Search, rules: Rules
) -> float:
    """Measure a block's ceiling at the worth `at`, and return the best worth of its pairs."""
    ceiling, at = ceilings[blocks.levels[0, b]], at if rules.gain_ratio else 0.0
    best, surplus, slope = 0.0, -math.inf, 0.0
    for other in range(search.n_blocks):
        if ceilings[blocks.levels[0, other]]["age"] > ceiling["age"]:
            loss, shrink = _merger(blocks, b, other)
            surplus, slope = max(surplus, at * shrink - loss), max(slope, shrink)
            if b != search.barred and other != search.barred:
                divisor = search.split_bits - shrink if rules.gain_ratio else search.weight
                best = max(best, (search.gain_bits - loss) / divisor)
    ceiling["worth"], ceiling["surplus"], ceiling["slope"] = at, surplus, slope
    return best
