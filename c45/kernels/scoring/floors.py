"""Floors under the gain that merging two blocks loses. They take no logarithm, and vectorise."""

from __future__ import annotations

import math

from c45.kernels import subkernel
from c45.kernels.counts import TIE
from c45.kernels.table import Floats
from c45.kernels.workspace import Blocks

_HALF_LOG2_E = 0.5 / math.log(2)


@subkernel
def find_floors(blocks: Blocks, i: int, start: int, stop: int) -> None:
    """Bound from below the bits that block i would lose with each block from `start` to `stop`.

    Only the share p of the first class is looked at. Entropy curves by 1 / p(1 - p), and so
    least at the p between the two blocks' own that is nearest to a half.
    """
    weights, shares = blocks.weights[start:stop], blocks.pairing.first_shares[start:stop]
    weight, share = blocks.weights[i], blocks.pairing.first_shares[i]
    floors = blocks.pairing.floors[start:stop]
    low, high = min(share, 0.5), max(share, 0.5)
    for b in range(len(floors)):
        p, apart = min(max(shares[b], low), high), shares[b] - share
        spread = (p * (1 - p) + TIE) * (weight + weights[b])
        floors[b] = _HALF_LOG2_E * weight * weights[b] * (apart * apart) / spread


@subkernel
def first_minimum(floors: Floats) -> int:
    first, least = 0, math.inf
    for k in range(len(floors)):
        if floors[k] < least:
            first, least = k, floors[k]
    return first
