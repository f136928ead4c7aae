"""A training set that is sorted once, for many trees: on some of its rows, or with new weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c45.kernels.table import Entries, Floats, Table
from c45.options import Options
from c45.program.cases import Cases, OpenNode
from c45.program.sort import Legend, case_weights, in_mean, rules_of, sort_table
from skel import read_only

_LEFT_OUT = np.iinfo(np.int64).min  # makes any entry negative


class Problem(NamedTuple):
    """A training set, as `c45.learn.learn` takes it."""

    columns: Sequence[NDArray[Any]]
    n_levels: Sequence[int | None]
    labels: NDArray[Any]
    n_classes: int
    weights: Floats | None

    @property
    def total_weight(self) -> float:
        return len(self.labels) if self.weights is None else float(self.weights.sum())

    def counts(self, rows: Any = slice(None)) -> Floats:
        weights = None if self.weights is None else self.weights[rows]
        return np.bincount(self.labels[rows], weights, self.n_classes).astype(np.float64)


class Sample(NamedTuple):
    """A training set, as cases of a sorted table that may have other rows too."""

    problem: Problem
    table: Table
    legend: Legend
    present: Legend  # only the values that the training set has
    cases: Cases

    @classmethod
    def sort(cls, problem: Problem, options: Options) -> Sample:
        table, legend, cases = sort_table(*problem, options)
        return cls(problem, table, legend, legend, cases)

    @property
    def unsorted_cases(self) -> Cases:
        """All that pruning needs."""
        return Cases([np.require(self.cases.lists[0], requirements="W")], self._weights())

    def root(self, chosen: NDArray[np.bool_] | None = None) -> OpenNode:
        """A root with all the cases, or the `chosen` ones."""
        if chosen is None:
            return OpenNode(0, self.problem.counts(), Cases(self.cases.lists, self._weights()))
        weights = self.cases.weights[chosen] if len(self.cases.weights) else self._weights()
        return OpenNode(0, self.problem.counts(chosen), Cases(self._lists(chosen), weights))

    def part(self, chosen: NDArray[np.bool_], problem: Problem, options: Options) -> Sample:
        """What sorting `problem`, which is the `chosen` rows of this one, would amount to."""
        cases = Cases(self._lists(chosen), case_weights(problem.weights))
        columns = self.table.columns.copy()
        columns["in_mean"][:-1] = in_mean(columns[:-1], problem.total_weight, options.subsets)
        table = self.table._replace(columns=read_only(columns))
        return Sample(problem, table, self.legend, self._values_in(cases), cases)

    def weighted(self, weights: Floats) -> Sample:
        """The same cases with other weights, which have the same total."""
        cases = Cases(self.cases.lists, case_weights(weights))
        return self._replace(problem=self.problem._replace(weights=weights), cases=cases)

    def under(self, options: Options) -> Sample:
        """The same cases, for another minimum, criterion or confidence."""
        return self._replace(table=self.table._replace(rules=rules_of(options)))

    def _weights(self) -> Floats:
        # Kernels are compiled for arrays that they may write to, and shared ones are read-only.
        return np.require(self.cases.weights, requirements="W")

    def _lists(self, chosen: NDArray[np.bool_]) -> list[Entries]:
        """The entries of the chosen cases, still in order, with the cases numbered afresh."""
        change = np.where(chosen, -(~chosen).cumsum(), _LEFT_OUT)
        case_mask = (1 << self.table.packing.class_shift) - 1
        lists = []
        for entries in self.cases.lists:
            renumbered = change.take(entries & case_mask)
            renumbered += entries
            lists.append(renumbered[renumbered >= 0])
        return lists

    def _values_in(self, cases: Cases) -> Legend:
        rank_shift, n_counted = self.table.packing.rank_shift, self.table.counted.shape[1]
        rows, values = cases.lists[0] >> rank_shift, list(self.legend.values)
        for column, attribute in enumerate(self.legend.attributes):
            if (known := values[attribute]) is None:
                continue
            occurs = np.zeros(len(known) + 1, np.bool_)
            if column < n_counted:
                occurs[self.table.counted[:, column].take(rows).astype(np.intp)] = True
            else:
                occurs[cases.lists[1 + column - n_counted] >> rank_shift] = True
            values[attribute] = known[occurs[:-1]]
        return self.legend._replace(values=values)
