"""Rules on plain arrays: index the rows, generalise each path, select, add fallbacks, order."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

import skel
from c45.kernels.table import Floats, Ints
from c45.models.classifier import first_maximum
from c45.options import RuleOptions
from c45.program.sample import Problem
from c45.rules.branches import Branches, condition_bits, levels_of, read_branches
from c45.rules.candidates import Candidates, generalise_paths, path_ends
from c45.rules.indexing import build_index
from c45.rules.kernels.generalising import NO_CONDITION
from c45.rules.kernels.matching import UNKNOWN
from c45.rules.order import put_in_order
from c45.rules.ruleset import ABOVE, AMONG, AT_MOST, RuleSet, starts_of
from c45.rules.selection import rule_bits, select
from c45.tree import Tree
from skel.mining.terminal import Progress

_FALLBACK_PRICE = 10  # the errors that one must save, for each unit of `rule_cost`

_Condition = tuple[int, int, float, list[int]]  # attribute, operator, threshold, levels


def learn_rules(
    tree: Tree, problem: Problem, confidence: float, options: RuleOptions, report: Progress
) -> RuleSet:
    """Draw rules from a tree and the rows that grew it, on the current runtime."""
    class_weights = problem.counts()
    if len(tree.cases) == 1:
        counts, nothing = class_weights[None], np.empty(0)
        return _rule_set([], first_maximum(counts), nothing, nothing, counts)

    report("Generalising", 0)
    branches = read_branches(tree, problem.n_levels)
    index = skel.share(build_index(tree, branches, problem))

    def rules_from(ends: NDArray[np.bool_], stage: str) -> Candidates:
        return generalise_paths(ends, tree, branches, index, confidence, partial(report, stage))

    leaves, tests = path_ends(tree)
    rules = rules_from(leaves, "Generalising")
    report("Selecting", 0)
    cost = options.cost_for(problem.total_weight)
    bits = cost * rule_bits(rules, condition_bits(branches, len(problem.columns)))
    rules = select(rules, bits, class_weights, index, partial(report, "Selecting"))
    fallbacks = rules_from(tests, "Finding fallbacks")
    report("Ordering", 0)
    rules, default, counts = put_in_order(
        rules, fallbacks, _FALLBACK_PRICE * cost, index.value, class_weights, options.max_rules
    )
    spelt = [_spell_out(branches, members) for members in rules.members]
    return _rule_set(spelt, np.append(rules.label, default), rules.cases, rules.errors, counts)


def _spell_out(branches: Branches, members: Ints) -> list[_Condition]:
    """A rule's conditions, an attribute at a time in the order that the tree first tests them."""
    members = members[members != NO_CONDITION][::-1]
    by_column: dict[int, list[tuple[float, float, int]]] = {}
    records = branches.conditions.records[members].tolist()
    for which, (low, high, *_, column) in zip(members.tolist(), records, strict=True):
        by_column.setdefault(column, []).append((low, high, which))
    conditions: list[_Condition] = []
    for column, its in by_column.items():
        attribute, thresholds = int(branches.attributes[column]), branches.thresholds[column]
        if thresholds is None:
            levels = reduce(np.intersect1d, (levels_of(branches, which) for *_, which in its))
            conditions.append((attribute, AMONG, 0.0, levels.tolist()))
            continue
        for low, high, _ in sorted(its, reverse=True):
            operator, cut = (AT_MOST, high) if low == UNKNOWN else (ABOVE, low)
            conditions.append((attribute, operator, thresholds[int(cut)], []))
    return conditions


def _rule_set(
    rules: list[list[_Condition]],
    labels: NDArray[Any],
    cases: Floats,
    errors: Floats,
    counts: Floats,
) -> RuleSet:
    """`labels` and `counts` end with the default's; the others do not."""
    conditions = [condition for rule in rules for condition in rule]
    attribute, operator, threshold = ([c[field] for c in conditions] for field in range(3))
    left = counts[-1].sum()
    return RuleSet(
        first_condition=starts_of([*map(len, rules), 0]),
        label=labels.astype(np.int32),
        cases=np.append(cases, left),
        errors=np.append(errors, left - counts[-1, labels[-1]]),
        counts=counts,
        attribute=np.array(attribute, np.int32),
        operator=np.array(operator, np.int32),
        threshold=np.array(threshold, np.float64),
        first_level=starts_of([len(c[3]) for c in conditions]),
        levels=np.array([level for c in conditions for level in c[3]], np.int32),
    )
