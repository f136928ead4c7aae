"""Choose one class's rules so that they and their exceptions take few bits to describe."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel, subkernel
from c45.kernels.table import Floats, Ints
from c45.rules.kernels.matching import (
    ALL_MET,
    Conjunctions,
    Index,
    covered,
    find_words,
    of_class,
)
from c45.rules.kernels.words import ALL_ROWS, NO_ROWS, Word, Words, weigh

_LEAST_SAVING = 1e-3  # bits; well above rounding, so that no rule comes and goes for ever


class Choice(NamedTuple):
    """The rules chosen so far, and what they cover."""

    chosen: NDArray[np.bool_]
    times: Words  # (words, binary digits) of the number of chosen rules that cover each row
    inside: Floats  # the weight that they cover: of the class, and of the others


@kernel
def reconsider(
    index: Index,
    rules: Conjunctions,
    bits: Floats,
    label: int,
    totals: tuple[float, float],
    choice: Choice,
    queue: Ints,
    cover: Words,
) -> int:
    """Take up or give up each rule in turn, if that saves bits. Return the number of changes."""
    n_changes, inside = 0, choice.inside
    for number in range(len(bits)):
        rule = rules.members[rules.starts[number] : rules.starts[number + 1]]
        chosen = choice.chosen[number]
        words = queue[: find_words(index, rule, ALL_MET, queue)]
        right = wrong = 0.0
        for at, word in enumerate(words):
            cover[at] = rows = covered(index.cells, index.conditions, rule, word, ALL_ROWS)
            if rows:
                rows &= ~_covered_by_others(choice.times[word], chosen)
                ours = of_class(index, word, label)
                right += weigh(word, rows & ours, index.weights)
                wrong += weigh(word, rows & ~ours, index.weights)
        sign = -1.0 if chosen else 1.0
        right, wrong = inside[0] + sign * right, inside[1] + sign * wrong
        before = _exception_bits(inside[0], inside[1], totals)
        if _exception_bits(right, wrong, totals) + sign * bits[number] < before - _LEAST_SAVING:
            choice.chosen[number], inside[0], inside[1] = not chosen, right, wrong
            for at, word in enumerate(words):
                _count(choice.times[word], cover[at], chosen)
            n_changes += 1
    return n_changes


@subkernel
def _covered_by_others(times: Words, chosen: bool) -> Word:
    """The rows that are covered at least once or, if this rule is `chosen`, at least twice."""
    rows = NO_ROWS if chosen else times[0]
    for digit in times[1:]:
        rows |= digit
    return rows


@subkernel
def _count(times: Words, rows: Word, down: bool) -> None:
    """Add 1 to the number of each of these rows, or take 1, carrying from digit to digit."""
    digit = 0
    while rows:
        times[digit] ^= rows
        rows &= times[digit] if down else ~times[digit]
        digit += 1


@subkernel
def _exception_bits(right: float, wrong: float, totals: tuple[float, float]) -> float:
    """To point out the other classes' cases among the covered, and this one's among the rest."""
    return _bits_to_tell(right, wrong) + _bits_to_tell(totals[0] - right, totals[1] - wrong)


@subkernel
def _bits_to_tell(some: float, others: float) -> float:
    """The bits that say which cases are of which of two kinds."""
    if some <= 0 or others <= 0:
        return 0.0
    return some * math.log2(1 + others / some) + others * math.log2(1 + some / others)
