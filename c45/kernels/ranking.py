"""Turn a column of numbers into ranks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel, subkernel
from c45.kernels.prefetch import AHEAD, prefetch
from c45.kernels.table import Entries, Floats, Ints, Packing, case_of

HASH_BITS = 13
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_LAST_KEY = np.iinfo(np.int64).max
_MOVES_PER_ENTRY = 8


@subkernel
def _key(value: float) -> Any:
    """An integer that sorts as the value does, with unknown values last."""
    bits = np.float64(value + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
    return _LAST_KEY if math.isnan(value) else bits ^ ((bits >> 63) & _LAST_KEY)


@kernel
def rank_few(
    values: Floats, ranks: NDArray[np.uint8], distinct: Floats, slots: Entries
) -> tuple[int, bool]:
    """Rank values by hashing. Count the distinct ones (-1 if too many), and say if all are known.

    `distinct` has two rows, and gets them in order in the first. `slots` is a hash table of
    (key, number) rows, all -1, whose length is a power of two.
    """
    met, n_met, last_slot = distinct[1], 0, len(slots) - 1
    for row in range(len(values)):
        key = _key(values[row])
        mixed = np.uint64(key ^ key >> 32) * _GOLDEN_RATIO >> np.uint64(64 - HASH_BITS)
        slot = np.uint32(np.int64(mixed) & last_slot)
        while slots[slot, 0] != key:  # no value has the key -1, which is that of -0.0
            if slots[slot, 1] >= 0:
                slot = np.uint32((slot + 1) & last_slot)
            elif n_met == len(met):
                return -1, False
            else:
                slots[slot, 0], slots[slot, 1], met[n_met] = key, n_met, values[row]
                n_met += 1
        ranks[row] = slots[slot, 1]

    n_known = 0
    for number in range(n_met):
        value, rank = met[number], 0
        for other in range(n_met):
            rank += met[other] < value
        rank = n_met - 1 if math.isnan(value) else rank
        slots[number, 1], distinct[0, rank] = rank, value
        n_known += not math.isnan(value)
    for row in range(len(values)):
        ranks[row] = slots[ranks[row], 1]
    return n_known, n_known == n_met


@kernel
def pack_keys(values: Floats, cases: Entries, packing: Packing, entries: Entries) -> None:
    """Make entries with as many of each value's leading bits as fit in place of a rank."""
    lowest, highest = _LAST_KEY, -_LAST_KEY
    for row in range(len(values)):
        key = _key(values[row])
        lowest, highest = min(lowest, key), max(highest, key if key != _LAST_KEY else highest)
    last, shift = np.uint64(_LAST_KEY >> packing.rank_shift), np.uint64(0)
    while np.uint64(highest - lowest) >> shift >= last:
        shift += np.uint64(1)
    for row in range(len(values)):
        key = _key(values[row])
        leading = last if key == _LAST_KEY else np.uint64(key - lowest) >> shift
        rest = cases[row] & ((1 << packing.rank_shift) - 1)
        entries[row] = np.int64(leading) << packing.rank_shift | rest


@kernel
def rank_entries(
    values: Floats, packing: Packing, entries: Entries, distinct: Floats, ranks: Ints
) -> int:
    """Finish sorting entries that are in order of their leading bits, and give them their ranks.

    Return the number of distinct values, or -1 if too many values share their leading bits.
    """
    for i in range(len(entries)):
        distinct[i] = values[case_of(entries[i], packing)]
    moves_left = _MOVES_PER_ENTRY * len(entries)
    for i in range(1, len(entries)):
        while i > 0 and distinct[i] < distinct[i - 1]:
            distinct[i - 1], distinct[i] = distinct[i], distinct[i - 1]
            entries[i - 1], entries[i] = entries[i], entries[i - 1]
            i -= 1
            moves_left -= 1
        if moves_left < 0:
            return -1

    n_distinct, previous = 0, -math.inf
    for i in range(len(entries)):
        value, entry = distinct[i], entries[i]
        prefetch(ranks, case_of(entries[min(i + AHEAD, len(entries) - 1)], packing))
        distinct[np.uint32(n_distinct)] = value
        n_distinct += value > previous
        previous, rank = value, n_distinct - (not math.isnan(value))
        ranks[case_of(entry, packing)] = rank
        entries[i] = rank << packing.rank_shift | entry & ((1 << packing.rank_shift) - 1)
    return n_distinct
