"""Find the rule that decides each row, for blocks of rows in parallel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels.table import Floats, Ints
from c45.models.blocks import Columns, Rows
from c45.rules.indexing import whole_words
from c45.rules.kernels.matching import (
    CONDITION,
    Conditions,
    Conjunctions,
    first_matches,
    with_edges,
)
from c45.rules.kernels.words import WIDTH
from c45.rules.ruleset import ABOVE, AMONG, AT_MOST, RuleSet, class_shares
from c45.tree import NO_GROUPS
from skel import read_only

_ROWS_IN_CACHE = 65 * WIDTH  # a power of two would put every column in the same cache sets


class Matcher(NamedTuple):
    """Rules laid out for speed."""

    attributes: NDArray[np.intp]  # those that are tested; no other column is read
    tests: tuple[Conditions, Conjunctions]
    label: Ints
    shares: Floats

    @classmethod
    def of(cls, rules: RuleSet) -> Matcher:
        tested, columns = np.unique(rules.attribute, return_inverse=True)
        listed = Conjunctions(rules.first_condition, np.arange(len(columns), dtype=np.int32))
        tests = _conditions(rules, columns), listed
        return cls(tested.astype(np.intp), tests, rules.label, class_shares(rules))

    def places(self, columns: Columns, n_rows: int) -> Ints:
        """Each row's rule, by its place in the list."""
        return Rows(columns, self.attributes, n_rows).in_parallel(_match, self.tests)

    def totals(self, columns: Columns, n_rows: int) -> Floats:
        return self.shares.take(self.places(columns, n_rows), axis=0)

    def labels(self, columns: Columns, n_rows: int) -> Ints:
        return self.label.take(self.places(columns, n_rows))

    def reordered(self, order: Sequence[int]) -> Matcher:
        """The same rules, for `totals` that have the classes in this order."""
        return self._replace(shares=self.shares.take(order, axis=1))


def _conditions(rules: RuleSet, columns: NDArray[np.intp]) -> Conditions:
    """Levels become a range and, where it has gaps, a table of the levels within it."""
    records = np.zeros(len(columns), CONDITION)
    records["column"], records["group_start"], records["group"] = columns, NO_GROUPS, 1
    records["low"] = np.where(rules.operator == ABOVE, rules.threshold, -np.inf)
    records["high"] = np.where(rules.operator == AT_MOST, rules.threshold, np.inf)
    among = np.flatnonzero(rules.operator == AMONG)
    starts, ends = rules.first_level[among], rules.first_level[among + 1]
    least, greatest = rules.levels[starts], rules.levels[ends - 1]
    records["low"][among], records["high"][among] = least - 1, greatest
    sizes = np.where(greatest - least >= ends - starts, greatest + 1, 0)
    offsets = sizes.cumsum() - sizes
    records["group_start"][among] = np.where(sizes, offsets, NO_GROUPS)
    groups = np.zeros(sizes.sum(), np.int32)
    groups[(offsets.repeat(ends - starts) + rules.levels)[sizes.repeat(ends - starts) > 0]] = 1
    return with_edges(records, groups)


def _match(rows: Rows, model: tuple[Conditions, Conjunctions]) -> Ints:
    conditions, rules = map(read_only, model)
    found = np.empty(whole_words(rows.size), np.int32)
    cells = np.full((len(rows.read), min(len(found), _ROWS_IN_CACHE)), np.nan)
    for span in rows.spans(_ROWS_IN_CACHE):
        size = span.stop - span.start
        cells[:, :size] = rows.by_column(span).reshape(len(cells), size)
        first_matches(cells, conditions, rules, found[span.start : span.start + _ROWS_IN_CACHE])
    return found[: rows.size]
