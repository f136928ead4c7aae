"""The best cut of a numeric column.

Scoring every cut would take most of a fit. So the sorted list is counted in stretches of about
the square root of its length, each stretch gets a ceiling on the gain of any cut inside it, and
only those whose ceiling reaches the best gain so far are searched.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from c45.kernels import subkernel
from c45.kernels.counts import TIE, add, clear, copy, information, log2, total, xlogx
from c45.kernels.table import Entries, Floats, Packing, Rules, case_of, class_of, rank_of, weight_of
from c45.kernels.workspace import Blocks

_SHORTEST_STRETCH = 12
_LARGEST_MARGIN = 25.0


@subkernel
def count_stretches(entries: Entries, weights: Floats, packing: Packing, blocks: Blocks) -> int:
    """Set block `s` to the counts before stretch `s`, and `spare[0]` to all. Return the length."""
    before, n_classes = blocks.counts, blocks.counts.shape[1]
    length = max(_SHORTEST_STRETCH, n_classes, int(math.sqrt(len(entries))) & ~1)
    n_stretches = (len(entries) + length - 1) // length
    clear(before[0])
    for s in range(n_stretches):
        stretch, counts = entries[s * length : (s + 1) * length], before[s + 1]
        if n_classes == 2 and len(weights) == 0:  # a plain sum, which is vectorised
            seconds = 0
            for i in range(len(stretch)):
                seconds += stretch[i] & (1 << packing.class_shift)
            counts[1] = seconds >> packing.class_shift
            counts[0] = len(stretch) - counts[1]
        elif n_classes == 2:  # sums in registers, where each would wait for the last in memory
            first = second = 0.0
            for i in range(len(stretch)):
                weight = weights[case_of(stretch[i], packing)]
                as_second = weight * (stretch[i] >> packing.class_shift & 1)
                first, second = first + (weight - as_second), second + as_second
            counts[0], counts[1] = first, second
        else:
            clear(counts)
            for i in range(len(stretch)):
                entry = stretch[i]
                counts[class_of(entry, packing)] += weight_of(case_of(entry, packing), weights)
        add(before[s], counts)
    copy(before[n_stretches], blocks.spare[0])
    return length


@subkernel
def score_cuts(
    entries: Entries,
    weights: Floats,
    length: int,
    unknown: float,
    packing: Packing,
    rules: Rules,
    blocks: Blocks,
    score: Any,
) -> None:
    """After `count_stretches`, fill in `score` if a cut of the known cases is worth its cost."""
    n_stretches = (len(entries) + length - 1) // length
    before, n_classes = blocks.counts[: n_stretches + 1], blocks.counts.shape[1]
    known = total(before[n_stretches])
    margin = 0.1 * known / n_classes
    margin = rules.min_cases if margin <= rules.min_cases else min(margin, _LARGEST_MARGIN)
    first, last = _cuts_within(margin, entries, weights, packing)
    score["n_cuts"] = n_cuts = _count_changes(entries[first - 1 : last + 1], packing)
    if n_cuts == 0:
        return
    if margin < rules.min_cases:
        first, last = _cuts_within(rules.min_cases, entries, weights, packing)

    # Gains are in bits from here on: the node's weight times C4.5's gain.
    weight = known + unknown
    tie, cost = TIE * weight, log2(float(n_cuts))
    if information(before[n_stretches]) <= cost:
        return
    ceilings = blocks.bits[:n_stretches]
    highest = _find_ceilings(before, blocks.spare[0], ceilings)
    best, cuts, spare = cost, (length, first, last), blocks.spare
    for turn in range(-1, n_stretches):
        s = highest if turn < 0 else turn
        if turn != highest and ceilings[s] >= best - 2 * tie:
            ceilings[s], _, _ = _search(entries, weights, packing, before, s, cuts, math.inf, spare)
            best = max(best, ceilings[s])
    if best <= cost + tie:
        return

    s = 0
    while ceilings[s] < best - tie:
        s += 1
    gain, cut, low = _search(entries, weights, packing, before, s, cuts, best - tie, spare)
    score["gain"] = (gain - cost) / weight
    score["split_info"] = (
        xlogx(weight) - xlogx(unknown) - xlogx(low) - xlogx(known - low)
    ) / weight
    score["n_branches"] = 2
    score["low"] = rank_of(entries[cut - 1], packing)
    score["high"] = rank_of(entries[cut], packing)


@subkernel
def _cuts_within(
    margin: float, entries: Entries, weights: Floats, packing: Packing
) -> tuple[int, int]:
    """The first and last cut with `margin` of weight on its outer side. Cut i precedes entry i."""
    first, low = 0, 0.0
    while first < len(entries) and low < margin - TIE:
        low += weight_of(case_of(entries[first], packing), weights)
        first += 1
    last, high = len(entries), 0.0
    while last > 0 and high < margin - TIE:
        last -= 1
        high += weight_of(case_of(entries[last], packing), weights)
    return first, last


@subkernel
def _count_changes(entries: Entries, packing: Packing) -> int:
    changes = 0
    for i in range(len(entries) - 1):
        changes += _differ(entries[i], entries[i + 1], packing)
    return changes


@subkernel
def _find_ceilings(before: Floats, terms: Floats, ceilings: Floats) -> int:
    """Bound the gain of the cuts in each stretch, and say which bound is highest.

    With x of a class's t cases on the low side, the gain is the sum over classes of
    t KL(x/t || p), at the p that minimises it. Any other p gives more, and each term is convex
    in x, so it peaks at one end of the stretch.
    """
    totals = before[len(ceilings)]
    known, constant = total(totals), 0.0
    for k in range(len(totals)):
        terms[k] = xlogx(totals[k])
        constant += terms[k]
    constant -= xlogx(known)
    highest, start_weight = 0, 0.0
    for s in range(len(ceilings)):
        end_weight = total(before[s + 1])
        middle = (start_weight + end_weight) / 2
        log_high = log2(known - middle)
        slope = log2(middle) - log_high
        ceiling = -constant - known * log_high
        for k in range(len(totals)):
            end = before[s + 1, k]
            term = xlogx(end) + xlogx(totals[k] - end)
            ceiling += max(terms[k] - slope * before[s, k], term - slope * end)
            terms[k] = term
        ceilings[s] = ceiling
        if ceiling > ceilings[highest]:
            highest = s
        start_weight = end_weight
    return highest


@subkernel
def _search(
    entries: Entries,
    weights: Floats,
    packing: Packing,
    before: Floats,
    stretch: int,
    cuts: tuple[int, int, int],
    enough: float,
    spare: Floats,
) -> tuple[float, int, float]:
    """The gain, place and low weight of a stretch's best cut, or its first to gain `enough`.

    `cuts` is the length of a stretch, and the first and last cut that may be chosen.
    """
    length, first, last = cuts
    totals, lows, terms = before[len(before) - 1], spare[0], spare[1]
    copy(before[stretch], lows)
    known, low, bits = total(totals), total(lows), information(totals)
    for k in range(len(totals)):
        terms[k] = xlogx(lows[k]) + xlogx(totals[k] - lows[k])
        bits += terms[k]
    best, best_cut, best_low = -math.inf, 0, 0.0
    stop, after_cut = min((stretch + 1) * length, last), False
    for cut in range(stretch * length + 1, stop + 1):
        entry, following = entries[np.uint64(cut - 1)], entries[np.uint64(cut)]
        label, weight = class_of(entry, packing), weight_of(case_of(entry, packing), weights)
        low += weight
        lows[label] += weight
        is_cut = cut >= first and _differ(entry, following, packing)
        # Within a run of one class the gain is convex, so its peak is at one of the run's ends.
        inside_run = after_cut and cut < stop and enough == math.inf
        inside_run = inside_run and _differ(following, entries[np.uint64(cut + 1)], packing)
        after_cut = is_cut
        if label == class_of(following, packing) and (inside_run or not is_cut):
            continue
        term = xlogx(lows[label]) + xlogx(totals[label] - lows[label])
        bits += term - terms[label]
        terms[label] = term
        gain = bits - xlogx(low) - xlogx(known - low) if is_cut else -math.inf
        if gain > best:
            best, best_cut, best_low = gain, cut, low
            if gain >= enough:
                break
    return best, best_cut, best_low


@subkernel
def _differ(entry: int, other: int, packing: Packing) -> bool:
    """Whether two entries have different ranks."""
    return (entry ^ other) >= (1 << packing.rank_shift)
