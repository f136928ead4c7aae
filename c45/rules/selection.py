"""Choose each class's rules by description length, the classes in parallel."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.table import Floats
from c45.rules.candidates import Candidates
from c45.rules.indexing import new_queue
from c45.rules.kernels.generalising import NO_CONDITION
from c45.rules.kernels.matching import Conjunctions, Index
from c45.rules.kernels.selecting import Choice, reconsider
from c45.rules.kernels.words import WIDTH
from skel import read_only

_MOST_ROUNDS = 8


class _Class(NamedTuple):
    rules: Conjunctions
    bits: Floats
    label: int
    totals: tuple[float, float]  # the weight of this class, and of the others


def rule_bits(rules: Candidates, condition_bits: Floats) -> Floats:
    """The bits that name each rule's conditions, less those wasted on their order."""
    places = np.arange(1, rules.members.shape[1] + 1)
    bits = condition_bits[rules.members] - np.log2(places)
    total: Floats = bits.sum(axis=1, where=rules.members != NO_CONDITION)
    return total


def select(
    rules: Candidates,
    bits: Floats,
    class_weights: Floats,
    index: skel.Shared[Index],
    report: Callable[[float], None],
) -> Candidates:
    share, right = class_weights[rules.label] / class_weights.sum(), rules.cases - rules.errors
    # Wide, accurate rules are offered first. A rare class's need not be as accurate.
    promise = right - rules.cases * (2 + share) / 3
    order = np.lexsort((-promise, rules.label))
    order = order[(right > share * rules.cases)[order]]
    labels, starts = np.unique(rules.label[order], return_index=True)
    by_class = np.split(order, starts)[1:]
    classes = (
        _Class(rules.take(its).conjunctions(), bits[its], label, _totals(class_weights, label))
        for label, its in zip(labels.tolist(), by_class, strict=True)
    )
    chosen = np.zeros(len(bits), np.bool_)
    choices = skel.farm(_choose, using={"index": index}).stream(classes)
    for done, (its, choice) in enumerate(zip(by_class, choices, strict=True), 1):
        chosen[its] = choice
        report(done / len(by_class))
    return rules.take(chosen)


def _totals(class_weights: Floats, label: int) -> tuple[float, float]:
    return float(class_weights[label]), float(class_weights.sum() - class_weights[label])


def _choose(task: _Class, index: Index) -> NDArray[np.bool_]:
    n_words, n_rules = index.cells.shape[1] // WIDTH, len(task.bits)
    times = np.zeros((n_words, n_rules.bit_length()), np.uint64)
    choice = Choice(np.zeros(n_rules, np.bool_), times, np.zeros(2))
    scratch = new_queue(index), np.empty(n_words, np.uint64)
    rules, bits, index = map(read_only, (task.rules, task.bits, index))
    for _ in range(_MOST_ROUNDS):
        if not reconsider(index, rules, bits, task.label, task.totals, choice, *scratch):
            break
    return choice.chosen
