"""C4.5's pessimistic estimate of a leaf's errors."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from c45.kernels import subkernel
from c45.kernels.counts import TIE
from c45.kernels.table import Rules

_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


@lru_cache
def deviate_for(confidence: float) -> float:
    """C4.5 interpolates in a table; the true normal deviate would prune other trees."""
    return float(np.interp(confidence, _CONFIDENCES, _DEVIATES))


@subkernel
def estimate(cases: float, errors: float, rules: Rules) -> float:
    """The upper confidence limit on the errors among `cases`."""
    if errors >= 0.9999:
        return errors + _excess(cases, errors, rules.deviate)
    excess = cases * (1 - math.exp(math.log(rules.confidence) / cases))
    if errors >= 1e-6:
        excess += errors * (_excess(cases, 1.0, rules.deviate) - excess)
    return errors + excess


@subkernel
def _excess(cases: float, errors: float, deviate: float) -> float:
    seen, square = errors + 0.5, deviate * deviate
    if seen >= cases - TIE:
        return 0.67 * (cases - errors)
    spread = deviate * math.sqrt(seen * (1 - seen / cases) + square / 4)
    return cases * (seen + square / 2 + spread) / (cases + square) - errors
