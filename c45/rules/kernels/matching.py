"""Find the rows that meet conditions. An unknown value meets none."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels import inlined, kernel, subkernel
from c45.kernels.table import Floats, Ints, Records
from c45.rules.kernels.words import (
    ALL_ROWS,
    NO_ROWS,
    WIDTH,
    Word,
    between,
    but_first,
    equal_to,
    first_row,
)
from c45.tree import NO_GROUPS
from skel import read_only

UNKNOWN = -1
ALL_MET, ALL_BUT_ONE = False, True  # of a rule's conditions, for `find_words`

# A cell must be above `low` and at most `high`, and in the group if there is one.
CONDITION = np.dtype(
    [
        ("low", np.float64),
        ("high", np.float64),
        ("group_start", np.int64),  # or NO_GROUPS
        ("edges", np.uint64),  # a bit at each level where the group starts or stops; 0 if too wide
        ("group", np.int32),  # level v is in it if groups[group_start + v] == group
        ("column", np.int32),
    ],
    align=True,
)


class Conditions(NamedTuple):
    records: Records
    groups: Ints


def with_edges(records: Records, groups: Ints) -> Conditions:
    """Fill in the `edges` of the groups whose levels fit in a word."""
    narrow = np.flatnonzero((records["group_start"] != NO_GROUPS) & (records["high"] < WIDTH - 1))
    own, levels = records[narrow, None], np.arange(WIDTH)
    named = groups.take(own["group_start"] + levels, mode="clip")
    inside = (named == own["group"]) & (levels <= own["high"])
    edges = np.packbits(np.diff(inside, prepend=False), axis=1, bitorder="little")
    records["edges"][narrow] = edges.view("<u8").ravel()
    return Conditions(read_only(records), read_only(groups))


class Conjunctions(NamedTuple):
    """Rule r has the conditions numbered `members[starts[r]:starts[r + 1]]`."""

    starts: NDArray[np.int64]
    members: Ints


class Index(NamedTuple):
    """The training rows in the order of the tree's leaves, so that neighbours are alike.

    A zone is a word of rows, or 64 zones of the tier below. Its least and greatest known cells let
    a rule pass over it, so a narrow rule reads little of a large table.
    """

    cells: NDArray[Any]  # (columns, rows), padded with UNKNOWN; the last column is the class
    least: NDArray[Any]  # (columns, zones)
    greatest: NDArray[Any]
    tiers: NDArray[np.int64]  # the word of zones at which each starts, widest zones first
    top: int  # no cell is greater
    weights: Floats
    conditions: Conditions


@inlined
def meeting(cells: NDArray[Any], conditions: Conditions, which: int, word: int, rows: Word) -> Word:
    """Those of `rows` that meet one condition."""
    condition = conditions.records[np.uint32(which)]
    if condition.edges:
        return rows & _in_runs(cells, condition.column, word, condition.edges)
    rows &= between(cells, condition.column, word, condition.low, condition.high)
    left = NO_ROWS if condition.group_start == NO_GROUPS else rows
    while left:
        level = np.uintp(cells[np.uintp(condition.column), np.uintp(first_row(word, left))])
        outside = conditions.groups[np.uintp(condition.group_start) + level] != condition.group
        rows ^= (left ^ but_first(left)) * Word(outside)  # drops that row, without a jump
        left = but_first(left)
    return rows


@subkernel
def _in_runs(cells: NDArray[Any], column: int, word: int, edges: Word) -> Word:
    """A comparison for each run of levels is much faster than a look-up for each row."""
    rows = NO_ROWS
    while edges:
        start, stop = first_row(0, edges), first_row(0, but_first(edges))
        rows |= between(cells, column, word, start - 1, stop - 1)
        edges = but_first(but_first(edges))
    return rows


@inlined
def covered(cells: NDArray[Any], conditions: Conditions, rule: Ints, word: int, rows: Word) -> Word:
    """Those of `rows` that meet all of a rule's conditions."""
    for which in rule:
        rows = meeting(cells, conditions, which, word, rows)
        if not rows:
            break
    return rows


@inlined
def of_class(index: Index, word: int, label: int) -> Word:
    return equal_to(index.cells, len(index.cells) - 1, word, label)


@inlined
def present(cells: NDArray[Any], word: int, top: int) -> Word:
    """The rows, or zones, that are not padding."""
    return between(cells, len(cells) - 1, word, UNKNOWN, top)


@subkernel
def narrowed(meet_all: Word, fail_one: Word, meet: Word) -> tuple[Word, Word]:
    """Those that meet all conditions, and all but one, after one more that only some `meet`."""
    return meet_all & meet, fail_one & meet | meet_all & ~meet


@subkernel
def find_words(index: Index, rule: Ints, may_fail_one: bool, queue: Ints) -> int:
    """Put the words in which a row may meet the rule at the head of `queue`, and count them.

    It goes down the tiers: the zones that pass in one are the words to look at in the next.
    """
    queue[0], start, end = 0, 0, 1
    for tier in index.tiers:
        words, start = queue[start:end], end
        for word in words:
            at = tier + word
            meet_all, fail_one = present(index.greatest, at, index.top), NO_ROWS
            for which in rule:
                condition = index.conditions.records[np.uint32(which)]
                meet = between(index.least, condition.column, at, UNKNOWN, condition.high)
                meet &= between(index.greatest, condition.column, at, condition.low, index.top)
                meet_all, fail_one = narrowed(meet_all, fail_one, meet)
            zones = meet_all | fail_one if may_fail_one else meet_all
            while zones:
                queue[end] = first_row(word, zones)
                zones, end = but_first(zones), end + 1
    for at in range(end - start):
        queue[at] = queue[start + at]
    return end - start


@kernel
def first_matches(cells: Floats, conditions: Conditions, rules: Conjunctions, found: Ints) -> None:
    """Give each row the first rule that it meets. The last rule has no conditions."""
    for word in range(len(found) // WIDTH):
        waiting, number = ALL_ROWS, 0
        while waiting:
            rule = rules.members[rules.starts[number] : rules.starts[number + 1]]
            rows = covered(cells, conditions, rule, word, waiting)
            waiting ^= rows
            while rows:
                found[first_row(word, rows)] = number
                rows = but_first(rows)
            number += 1
