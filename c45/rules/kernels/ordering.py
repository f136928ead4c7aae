"""Try rules as a list, in which the first that a row meets decides it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from c45.kernels import kernel
from c45.kernels.counts import TIE
from c45.kernels.table import Floats, Ints, weight_of
from c45.rules.kernels.matching import (
    ALL_MET,
    Conjunctions,
    Index,
    covered,
    find_words,
    of_class,
    present,
)
from c45.rules.kernels.words import ALL_ROWS, Words, but_first, equal_to, first_row, weigh


@kernel
def decide(
    index: Index,
    rules: Conjunctions,
    labels: Ints,
    queue: Ints,
    waiting: Words,
    deciders: Ints,
    counts: Floats,
    kept: NDArray[np.bool_],
) -> None:
    """Go down the list, noting each row's rule and each rule's class counts.

    A rule is kept only if its class leads among the rows left to it. The last rule is the default,
    with no conditions; it takes what remains. `deciders` has the shape (1, rows), to be read as
    cells are.
    """
    for word in range(len(waiting)):
        waiting[word] = present(index.cells, word, index.top)
    for number, label in enumerate(labels):
        rule = rules.members[rules.starts[number] : rules.starts[number + 1]]
        tally = counts[number]
        words = queue[: find_words(index, rule, ALL_MET, queue)]
        for word in words:
            rows = covered(index.cells, index.conditions, rule, word, waiting[word])
            while rows:
                row, rows = first_row(word, rows), but_first(rows)
                tally[index.cells[-1, row]] += weight_of(row, index.weights)
                deciders[0, row] = number
        rival = 0.0
        for other in range(len(tally)):
            rival = rival if other == label else max(rival, tally[other])
        kept[number] = tally[label] > rival + TIE or not len(rule)
        if kept[number]:
            for word in words:
                waiting[word] &= ~equal_to(deciders, 0, word, number)


@kernel
def appraise(
    index: Index,
    rules: Conjunctions,
    labels: Ints,
    queue: Ints,
    right_below: Words,
    deciders: Ints,
    prices: Floats,
    savings: Floats,
) -> None:
    """Go up the list, finding the errors that each rule saves. One under its price is left out.

    `right_below` holds the rows that the rest of the list would get right.
    """
    for word in range(len(right_below)):
        right_below[word] = of_class(index, word, labels[-1])
    for number in range(len(labels) - 2, -1, -1):
        rule = rules.members[rules.starts[number] : rules.starts[number + 1]]
        label, saving = labels[number], 0.0
        words = queue[: find_words(index, rule, ALL_MET, queue)]
        for word in words:
            rows = equal_to(deciders, 0, word, number)
            right = of_class(index, word, label)
            saving += weigh(word, rows & right & ~right_below[word], index.weights)
            saving -= weigh(word, rows & ~right & right_below[word], index.weights)
        savings[number] = saving
        if saving < prices[number] - TIE:
            continue
        for word in words:
            rows = covered(index.cells, index.conditions, rule, word, ALL_ROWS)
            right_below[word] = right_below[word] & ~rows | of_class(index, word, label) & rows
