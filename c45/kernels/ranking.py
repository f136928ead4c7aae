"""Turn a column of numbers into ranks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel, subkernel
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
def number_values(
    values: Floats, codes: NDArray[np.uint8], distinct: Floats, slots: Entries
) -> int:
    """Number the values as first met, and count them. Give -1 once they overflow `distinct`.

    `slots` is a hash table of (key, number) rows, all -1.
    """
    n_distinct = 0
    for row in range(len(values)):
        key = _key(values[row])
        slot = np.uint32(np.uint64(key ^ key >> 32) * _GOLDEN_RATIO >> np.uint64(64 - HASH_BITS))
        while slots[slot, 0] != key:  # no value has the key -1, which is that of -0.0
            if slots[slot, 1] >= 0:
                slot = np.uint32((slot + 1) & ((1 << HASH_BITS) - 1))
            elif n_distinct == len(distinct):
                return -1
            else:
                slots[slot, 0], slots[slot, 1] = key, n_distinct
                distinct[n_distinct] = values[row]
                n_distinct += 1
        codes[row] = slots[slot, 1]
    return n_distinct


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
        distinct[np.uint32(n_distinct)] = value
        n_distinct += value > previous
        previous, rank = value, n_distinct - (not math.isnan(value))
        ranks[case_of(entry, packing)] = rank
        entries[i] = rank << packing.rank_shift | entry & ((1 << packing.rank_shift) - 1)
    return n_distinct
