"""Which two blocks of levels to merge next.

C4.5 tries every pair before every merger, which is cubic in the levels. With many levels, each
block keeps a ceiling on the worth of its pairs with the blocks after it. A merger changes one block
and moves another, which is all that the ceilings must allow for, so few pairs need trying again.

A merger that loses `loss` bits of gain and `shrink` bits of split information is worth at least v
when `v * shrink - loss`, its surplus at v, reaches `v * split_bits - gain_bits`. A ceiling is the
greatest surplus at one v, and the steepest slope at which a surplus can rise with v.

By gain alone, the best pair is the one that loses least, and `floors` rule out nearly all others.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from c45.kernels import inlined, subkernel
from c45.kernels.counts import EPSILON, TIE, first_maximum, information, total, xlogx
from c45.kernels.scoring.floors import find_floors, first_minimum
from c45.kernels.table import Rules
from c45.kernels.workspace import Blocks

_LEAST_IMPROVEMENT = 1e-5
_DRIFT = 16 * TIE  # how far a chain of ties may lead down before every pair must be tried


class Choice(NamedTuple):
    """Block i is to absorb block j, unless i is -1."""

    i: int
    j: int
    n_unseen: int  # the blocks before this one have no ceilings yet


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
    by_loss: bool  # whether floors can rule pairs out


@subkernel
def worth_of(gain: float, split_info: float, rules: Rules) -> float:
    if rules.gain_ratio:
        return gain / split_info if gain >= -TIE and split_info > EPSILON else -EPSILON
    return gain if split_info > 0 and gain > -EPSILON else -EPSILON


@subkernel
def choose_pair(
    blocks: Blocks,
    n_blocks: int,
    previous: Choice,
    unknown: float,
    least_gain: float,
    worth: float,
    rules: Rules,
) -> tuple[Choice, float]:
    """The next two blocks to merge, and their worth."""
    search = _survey(blocks, n_blocks, unknown, least_gain, rules)
    needed, sure = 0.0 if search.must_merge else worth + _LEAST_IMPROVEMENT, False
    i, j, best, n_unseen = -1, -1, 0.0, previous.n_unseen
    if n_blocks > blocks.pairing.most_scanned:
        least = max(needed - TIE, _allow_for(previous, blocks, search, rules) - TIE / 4)
        first, top, last_seen = _best_row(blocks, least, search, rules)
        n_unseen = min(n_unseen, last_seen)
        if first < 0 and _DRIFT < least < needed:
            return Choice(-1, -1, 0), worth
        if first >= 0 and top > _DRIFT and search.n_whole > 2:
            # A scan takes the best pair whatever came before it, so it can start there. After
            # that, only a tie can replace it, unless it has too little gain and others need not.
            i, j, best, gain = _scan(blocks, first, top - _DRIFT, search, rules)
            none_has_enough = search.gain_bits / search.weight < least_gain - 2 * TIE
            sure = best >= top - _DRIFT + TIE and (gain >= least_gain - TIE or none_has_enough)
    if not sure:
        i, j, best, _ = _scan(blocks, 0, -math.inf, search, rules)
    return Choice(i if search.must_merge or best >= needed else -1, j, n_unseen), best


@subkernel
def _survey(
    blocks: Blocks, n_blocks: int, unknown: float, least_gain: float, rules: Rules
) -> _Search:
    weights, covered, bits, weight_bits = blocks.weights[:n_blocks], 0.0, 0.0, 0.0
    n_whole = n_heavy = 0
    for b in range(n_blocks):
        covered, bits = covered + weights[b], bits + blocks.bits[b]
        weight_bits += blocks.weight_bits[b]
        n_whole += weights[b] >= 1 - TIE
        n_heavy += weights[b] >= rules.min_cases - TIE
    return _Search(
        n_blocks,
        total(blocks.spare[0]) + unknown,
        information(blocks.spare[0]) - bits,
        xlogx(covered + unknown) - xlogx(unknown) - weight_bits,
        n_whole,
        first_maximum(weights, 0) if n_heavy < 3 else -1,
        least_gain,
        not rules.gain_ratio or n_heavy < 2,
        not rules.gain_ratio and n_heavy >= 3,
    )


@inlined
def _merger(blocks: Blocks, i: int, j: int) -> tuple[float, float]:
    """The bits of gain, and of split information, that merging two blocks loses."""
    weights, counts, a, b = blocks.weights, blocks.counts, np.uint64(i), np.uint64(j)
    joint_bits = xlogx(weights[a] + weights[b])
    shrink = joint_bits - blocks.weight_bits[a] - blocks.weight_bits[b]
    for k in range(counts.shape[1]):
        joint_bits -= xlogx(counts[a, k] + counts[b, k])
    return joint_bits - blocks.bits[a] - blocks.bits[b], shrink


@subkernel
def _scan(
    blocks: Blocks, first: int, least: float, search: _Search, rules: Rules
) -> tuple[int, int, float, float]:
    """C4.5's choice among the pairs (i, j) with i from `first` on, and its worth and gain.

    Pairs that ceilings or floors show to be worth under `least` are passed over.
    """
    ceilings, floors = blocks.pairing.ceilings, blocks.pairing.floors
    by_loss, most_lost = search.by_loss and least > 0, search.gain_bits - least * search.weight
    best_i = best_j = -1
    best_worth, best_gain = 0.0, -EPSILON
    for i in range(first, search.n_blocks):
        if i == search.barred or (least > 0 and not _may_reach(ceilings[i], least, search, rules)):
            continue
        if by_loss:
            find_floors(blocks, i, i + 1, search.n_blocks)
        for j in range(i + 1, search.n_blocks):
            if by_loss and floors[np.uint64(j)] > most_lost:
                continue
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
def _allow_for(merged: Choice, blocks: Blocks, search: _Search, rules: Rules) -> float:
    """Make the ceilings true after a merger. Return a worth that some pair has, or 0."""
    (i, j, n_unseen), best = merged, 0.0
    if i < 0:
        for b in range(search.n_blocks):
            _forget(blocks, b)
        return best
    _forget(blocks, i)
    _forget(blocks, j)
    if search.by_loss:
        find_floors(blocks, i, n_unseen, i)
    for b in range(n_unseen, i):
        ceiling, floor = blocks.pairing.ceilings[np.uint64(b)], blocks.pairing.floors[np.uint64(b)]
        if not (search.by_loss and floor > -ceiling["surplus"]):
            best = max(best, _cover(blocks, ceiling, b, i, search, rules))
    return best


@subkernel
def _forget(blocks: Blocks, b: int) -> None:
    """Start afresh with a block that has changed."""
    ceiling = blocks.pairing.ceilings[b]
    ceiling["worth"], ceiling["surplus"], ceiling["slope"] = 0.0, math.inf, 0.0
    blocks.pairing.first_shares[b] = blocks.counts[b, 0] / blocks.weights[b]


@subkernel
def _best_row(
    blocks: Blocks, least: float, search: _Search, rules: Rules
) -> tuple[int, float, int]:
    """The first block and worth of the best pair, to a part of a tie; -1 if it is under `least`.

    The search goes backwards, and also gives the block that it ended at.
    """
    first, top = -1, least
    for i in range(search.n_blocks - 2, -1, -1):
        ceiling = blocks.pairing.ceilings[np.uint64(i)]
        if _may_reach(ceiling, least, search, rules):
            ceiling["worth"] = least if rules.gain_ratio else 0.0
            best = _renew(blocks, ceiling, i, search, rules)
            if best >= least:
                first, top, least = i, best, best + TIE / 4
                if not rules.gain_ratio and least * search.weight > search.gain_bits:
                    return first, top, i  # no pair can lose less than nothing
    return first, top, 0


@subkernel
def _renew(blocks: Blocks, ceiling: Any, i: int, search: _Search, rules: Rules) -> float:
    """Bring block i's ceiling down to its present pairs, and return the worth of the best."""
    ceiling["surplus"], ceiling["slope"], best, most_lost = -math.inf, 0.0, -math.inf, math.inf
    floors = blocks.pairing.floors
    if search.by_loss:  # the pair with the lowest floor is nearly always the best
        find_floors(blocks, i, i + 1, search.n_blocks)
        likely = i + 1 + first_minimum(floors[i + 1 : search.n_blocks])
        most_lost = _merger(blocks, i, likely)[0] + TIE * search.weight
    for j in range(i + 1, search.n_blocks):
        if not (search.by_loss and floors[np.uint64(j)] > most_lost):
            best = max(best, _cover(blocks, ceiling, i, j, search, rules))
    return best


@subkernel
def _cover(blocks: Blocks, ceiling: Any, i: int, j: int, search: _Search, rules: Rules) -> float:
    """Raise block i's ceiling to cover its pair with j. Return the pair's worth, if it may lead."""
    loss, shrink = _merger(blocks, i, j)
    ceiling["surplus"] = max(ceiling["surplus"], ceiling["worth"] * shrink - loss)
    ceiling["slope"] = max(ceiling["slope"], shrink)
    if i == search.barred or j == search.barred:
        return -math.inf
    divisor = search.split_bits - shrink if rules.gain_ratio else search.weight
    return (search.gain_bits - loss) / divisor


@subkernel
def _may_reach(ceiling: Any, worth: float, search: _Search, rules: Rules) -> bool:
    if not rules.gain_ratio:
        return ceiling["surplus"] >= worth * search.weight - search.gain_bits
    surplus = ceiling["surplus"] + max(0.0, worth - ceiling["worth"]) * ceiling["slope"]
    return surplus >= worth * search.split_bits - search.gain_bits
