"""Turn paths into rules, by dropping the conditions that do not lower the estimated error."""

from __future__ import annotations

from typing import NamedTuple

from c45.kernels import kernel, subkernel
from c45.kernels.counts import TIE
from c45.kernels.estimates import estimate
from c45.kernels.table import Floats, Ints, Records, Rules
from c45.rules.kernels.matching import (
    ALL_BUT_ONE,
    ALL_MET,
    Index,
    covered,
    find_words,
    meeting,
    narrowed,
    of_class,
    present,
)
from c45.rules.kernels.paths import read_path
from c45.rules.kernels.words import NO_ROWS, Words, weigh

NO_CONDITION = -1


class Scratch(NamedTuple):
    """All but `queue` have an entry for each condition of the rule."""

    queue: Ints
    met: Words
    cases: Floats  # of the rows that fail this condition and no other
    errors: Floats


class Batch(NamedTuple):
    """The last nodes of some paths, and room for their rules."""

    ends: Ints
    floors: Floats  # a path gives a rule only if more of its own class than this is unexplained
    rules: Ints  # (paths, width), padded with NO_CONDITION
    tallies: Floats  # (paths, 2): each rule's cases and errors
    explained: Words  # the rows that meet one of these rules, and have its class


@kernel
def generalise(
    index: Index, nodes: Records, explained: Words, settings: Rules, scratch: Scratch, batch: Batch
) -> None:
    """`explained` has the rows that earlier rules get right."""
    for at, end in enumerate(batch.ends):
        path, label = batch.rules[at], nodes[end].label
        rule = path[: read_path(nodes, index.conditions.records, end, path)]
        unexplained, length = 0.0, 0
        for word in scratch.queue[: find_words(index, rule, ALL_MET, scratch.queue)]:
            rows = of_class(index, word, label) & ~explained[word]
            rows = covered(index.cells, index.conditions, rule, word, rows)
            unexplained += weigh(word, rows, index.weights)
        if unexplained > batch.floors[at] + TIE:
            length = _shorten(index, rule, label, settings, scratch, batch.tallies[at])
            rule = path[:length]
            for word in scratch.queue[: find_words(index, rule, ALL_MET, scratch.queue)]:
                rows = of_class(index, word, label)
                batch.explained[word] |= covered(index.cells, index.conditions, rule, word, rows)
        for place in range(length, len(path)):
            path[place] = NO_CONDITION


@subkernel
def _shorten(
    index: Index, rule: Ints, label: int, settings: Rules, scratch: Scratch, tally: Floats
) -> int:
    """Move the conditions that stay to the head of `rule`, and count them."""
    length = len(rule)
    cases, errors = _tally(index, rule, label, scratch, True)
    while length > 1:
        dropped = _least_missed(cases, errors, length, scratch, settings)
        if dropped == NO_CONDITION:
            break
        cases, errors = cases + scratch.cases[dropped], errors + scratch.errors[dropped]
        length -= 1
        for place in range(dropped, length):
            rule[place] = rule[place + 1]
        if length > 1:
            _tally(index, rule[:length], label, scratch, False)
    tally[0], tally[1] = cases, errors
    return length


@subkernel
def _least_missed(
    cases: float, errors: float, length: int, scratch: Scratch, settings: Rules
) -> int:
    """The first condition whose loss leaves the lowest error rate, unless that is a rise."""
    dropped, to_beat = NO_CONDITION, _rate(cases, errors, settings) + TIE
    for place in range(length):
        rate = _rate(cases + scratch.cases[place], errors + scratch.errors[place], settings)
        if rate < to_beat:
            dropped, to_beat = place, rate - TIE
    return dropped


@subkernel
def _rate(cases: float, errors: float, settings: Rules) -> float:
    return estimate(cases, errors, settings) / cases if cases > 0 else 1.0


@subkernel
def _tally(
    index: Index, rule: Ints, label: int, scratch: Scratch, with_cover: bool
) -> tuple[float, float]:
    """Weigh into `scratch` the rows that fail just one condition.

    Return the rule's own cases and errors or, unless `with_cover`, zeros.
    """
    cases = errors = 0.0
    for place in range(len(rule)):
        scratch.cases[place] = scratch.errors[place] = 0.0
    for word in scratch.queue[: find_words(index, rule, ALL_BUT_ONE, scratch.queue)]:
        meet_all, fail_one = present(index.cells, word, index.top), NO_ROWS
        for place in range(len(rule)):
            met = meeting(index.cells, index.conditions, rule[place], word, meet_all | fail_one)
            meet_all, fail_one = narrowed(meet_all, fail_one, met)
            scratch.met[place] = met
            if not meet_all | fail_one:
                break
        if not meet_all | fail_one:
            continue
        wrong = ~of_class(index, word, label)
        if with_cover:
            cases += weigh(word, meet_all, index.weights)
            errors += weigh(word, meet_all & wrong, index.weights)
        if not fail_one:
            continue
        for place in range(len(rule)):
            missed = fail_one & ~scratch.met[place]
            scratch.cases[place] += weigh(word, missed, index.weights)
            scratch.errors[place] += weigh(word, missed & wrong, index.weights)
    return cases, errors
