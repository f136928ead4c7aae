"""Put rules in order, weed the list, and add its default."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c45.kernels.counts import TIE
from c45.kernels.table import Floats
from c45.models.classifier import first_maximum
from c45.rules.candidates import Candidates, joined
from c45.rules.indexing import new_queue
from c45.rules.kernels.matching import Index
from c45.rules.kernels.ordering import appraise, decide
from c45.rules.kernels.words import WIDTH
from c45.rules.ruleset import confidence_of
from skel import read_only

_SHARE_CUT_AT_ONCE = 8  # of the rules over the limit: each cut changes what the others save


class Listed(NamedTuple):
    rules: Candidates
    default: int
    counts: Floats  # (rules and default, classes) of the cases that each decides


def put_in_order(
    chosen: Candidates,
    fallbacks: Candidates,
    price: float,
    index: Index,
    class_weights: Floats,
    max_rules: int | None,
) -> Listed:
    """The chosen rules go before the fallbacks, and the most confident of each go first.

    A rule stays if it leads its cases and adds no errors; a fallback must also save `price` errors.
    """
    rules, index = joined(_by_confidence(chosen), _by_confidence(fallbacks)), read_only(index)
    prices = np.repeat([0.0, price], [len(chosen.label), len(fallbacks.label)])
    scratch = new_queue(index), np.empty(index.cells.shape[1] // WIDTH, np.uint64)
    while True:
        n_rules, labels = len(rules.label), np.append(rules.label, np.int32(0))
        listed = read_only(rules.conjunctions(with_default=True))
        deciders = np.full((1, index.cells.shape[1]), -1, np.int32)
        counts, kept = np.zeros((n_rules + 1, len(class_weights))), np.empty(n_rules + 1, np.bool_)
        decide(index, listed, labels, *scratch, deciders, counts, kept)
        if kept.all():
            labels[-1] = first_maximum((counts[-1] if counts[-1].any() else class_weights)[None])[0]
            savings = np.empty(n_rules)
            appraise(index, listed, labels, *scratch, deciders, prices, savings)
            kept[:-1] = savings >= prices - TIE
            if kept.all() and max_rules is not None and n_rules > max_rules:
                least_useful = np.lexsort((counts[:-1].sum(axis=1), savings))
                kept[least_useful[: 1 + (n_rules - max_rules) // _SHARE_CUT_AT_ONCE]] = False
        if kept.all():
            return Listed(rules, int(labels[-1]), counts)
        rules, prices = rules.take(kept[:-1]), prices[kept[:-1]]


def _by_confidence(rules: Candidates) -> Candidates:
    return rules.take(np.argsort(-confidence_of(rules.cases, rules.errors), kind="stable"))
