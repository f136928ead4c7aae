"""The kernels against docs/rules.md, followed step by step with a truth value for each row."""

import math
from functools import reduce

import numpy as np
import pandas as pd
import pytest

from c45 import C45Classifier, C45RulesClassifier

TIE = 1e-10


def meets(X, rule):
    """A condition is (name, "<=" or ">", threshold) or (name, "in" or "=", levels)."""
    rows = np.ones(len(X["real"]), bool)
    for name, operator, value, *_ in rule:
        if operator in ("in", "="):
            rows &= reduce(np.logical_or, [X[name] == level for level in value])
        else:
            rows &= X[name] <= value if operator == "<=" else X[name] > value
    return rows


def paths(node, grouped, slight, above=(), wanted=False):
    """Yield each node's conditions, the deepest first, the node, and if it counts as a leaf."""
    blurred = node["cases"] < slight and node["errors"] > node["cases"] / 5 + TIE
    if node["cases"] > 0 and wanted:
        yield list(above), node, blurred or "branches" not in node
    if "branches" not in node:
        return
    name = node["attribute"]
    for branch, child in enumerate(node["branches"]):
        if "threshold" in node:
            new = (name, ["<=", ">"][branch], node["threshold"])
        else:
            new = (name, "in" if name in grouped else "=", tuple(node["values"][branch]), id(node))
        kept = [old for old in above if old[:2] != new[:2] or old[1] == "in"]
        yield from paths(child, grouped, slight, (new, *kept), not blurred)


def error_rate(n, e):
    """C4.5's pessimistic estimate at a confidence of 25%."""

    def excess(e, z=0.6925):
        if e < 1e-6:
            return n * (1 - 0.25 ** (1 / n))
        if e < 0.9999:
            return excess(0) + e * (excess(1) - excess(0))
        if (h := e + 0.5) >= n - TIE:
            return 0.67 * (n - e)
        return n * (h + z * z / 2 + z * math.sqrt(h * (1 - h / n) + z * z / 4)) / (n + z * z) - e

    return (e + excess(e)) / n if n else 1


def bits_to_tell(*counts):
    return sum(count * math.log2(sum(counts) / count) for count in counts if count > 0)


class Oracle:
    def __init__(self, frame, y, weights, subsets, rule_cost, first_wave, slight):
        self.X = {name: frame[name].to_numpy() for name in frame}
        self.levels = {name: frame[name].nunique() for name in frame.select_dtypes("str")}
        self.y, self.w, self.classes, self.rule_cost = y, weights, np.unique(y), rule_cost
        tree = C45Classifier(subsets=subsets).fit(frame, y, weights).to_dict()
        self.thresholds, waiting = {name: set() for name in frame}, [tree]
        for node in waiting:
            waiting += node.get("branches", [])
            if "threshold" in node:
                self.thresholds[node["attribute"]].add(node["threshold"])
        grouped = [name for name, count in self.levels.items() if subsets and count > 2]
        for node in reversed(waiting):
            node.setdefault("errors", sum(child["errors"] for child in node.get("branches", [])))
        found = list(paths(tree, grouped, slight * weights.sum()))
        rules = self.candidates([path[:2] for path in found if path[2]], first_wave)
        fallbacks = self.candidates([path[:2] for path in found if not path[2]], first_wave)
        chosen = [rule for label in self.classes for rule in self.select(rules, label)]
        chosen.sort(key=lambda rule: (-self.confidence(rule), rules.index(rule)))
        fallbacks.sort(key=lambda rule: -self.confidence(rule))
        self.prices = {id(rule): 10 * rule_cost for rule in fallbacks}
        self.rules, self.default = self.weed(chosen + fallbacks)

    def tally(self, conditions, label):
        rows = meets(self.X, conditions)
        return self.w[rows].sum(), self.w[rows & (self.y != label)].sum()

    def confidence(self, rule):
        cases, errors = self.tally(*rule)
        return (cases - errors + 1) / (cases + 2)

    def candidates(self, leaves, first_wave):
        heaviest = sorted(range(len(leaves)), key=lambda place: -leaves[place][1]["cases"])
        rules, start = [], 0
        while wave := sorted(heaviest[start : max(2 * start, first_wave)]):
            unexplained = self.w.copy()
            for conditions, label in rules:
                unexplained[meets(self.X, conditions) & (self.y == label)] = 0
            for path, leaf in (leaves[place] for place in wave):
                left = unexplained[meets(self.X, path) & (self.y == leaf["class"])].sum()
                if start == 0 or left > leaf["errors"] + TIE:
                    rules.append(self.generalise(path, leaf["class"]))
            start += len(wave)
        return rules

    def generalise(self, conditions, label):
        while len(conditions) > 1:
            shorter = [[c for c in conditions if c is not dropped] for dropped in conditions]
            rates = [error_rate(*self.tally(rule, label)) for rule in shorter]
            if min(rates) > error_rate(*self.tally(conditions, label)) + TIE:
                break
            conditions = shorter[np.argmax(np.array(rates) <= min(rates) + TIE)]
        return conditions, label

    def bits(self, conditions):
        ways = 1
        for name, operator, value, *_ in conditions:
            if name in self.levels:
                ways *= math.comb(self.levels[name], len(value) if operator == "in" else 1)
            else:
                ways *= 2 * len(self.thresholds[name])
        return math.log2(ways * len(self.X) ** len(conditions) / math.factorial(len(conditions)))

    def select(self, rules, label):
        ours, distinct = self.y == label, {}
        for rule in rules:
            if rule[1] == label:
                distinct.setdefault(frozenset(c[: 3 + (c[1] == "in")] for c in rule[0]), rule)
        share = self.w[ours].sum() / self.w.sum()
        rules = [rule for rule in distinct.values() if self.right_beyond(rule, share, 1) > 0]
        rules.sort(key=lambda rule: -self.right_beyond(rule, 2 + share, 3))
        covers = np.array([meets(self.X, rule[0]) for rule in rules]).reshape(-1, len(ours))
        costs = self.rule_cost * np.array([self.bits(rule[0]) for rule in rules])

        def length(chosen):
            inside = covers[chosen].any(axis=0)
            return costs[chosen].sum() + sum(
                bits_to_tell(self.w[rows & ours].sum(), self.w[rows & ~ours].sum())
                for rows in (inside, ~inside)
            )

        chosen = np.zeros(len(rules), bool)
        for flip in [*np.eye(len(rules), dtype=bool)] * 8:
            if length(chosen ^ flip) < length(chosen) - 1e-3:
                chosen ^= flip
        return [rules[place] for place in np.flatnonzero(chosen)]

    def right_beyond(self, rule, part, whole):
        cases, errors = self.tally(*rule)
        return cases - errors - cases * part / whole

    def counts(self, rows):
        return np.array([self.w[rows & (self.y == label)].sum() for label in self.classes])

    def errors(self, rules, default):
        labels = np.array([label for _, label in rules] + [default])
        return self.w[labels[first_met(self.X, rules)] != self.y].sum()

    def weed(self, rules):
        left, kept = np.ones(len(self.y), bool), []
        for rule in rules:
            conditions, label = rule
            counts = self.counts(left & meets(self.X, conditions))
            if counts[self.classes == label] > counts[self.classes != label].max() + TIE:
                kept.append(rule)
                left &= ~meets(self.X, conditions)
        default = self.classes[self.counts(left if left.any() else ~left).argmax()]
        rules = kept
        for rule in reversed(kept):
            without = [other for other in rules if other is not rule]
            saving = self.errors(without, default) - self.errors(rules, default)
            if saving < self.prices.get(id(rule), 0) - TIE:
                rules = without
        return (rules, default) if rules == kept else self.weed(rules)


def first_met(X, rules):
    return np.argmax([*(meets(X, conditions) for conditions, _ in rules), meets(X, [])], axis=0)


def random_table(rng, n_rows, n_classes, missing, noise):
    frame = pd.DataFrame(
        {
            "real": rng.normal(size=n_rows),
            "whole": rng.integers(-3, 9, n_rows).astype(float),
            "tiny": 1e-9 * rng.normal(size=n_rows),
            "pair": rng.choice(["l", "r"], n_rows),
            "letter": rng.choice(list("abcdefg"), n_rows),
        }
    )
    score = (frame.real > 0.3) + 1 * (frame.whole > 4) + 2 * frame.letter.isin(list("adf"))
    score += (frame.pair == "l") * (frame.tiny > 0) + (frame.real > 1)
    y = np.where(rng.random(n_rows) < noise, rng.integers(0, 99, n_rows), score) % n_classes
    return frame.mask(rng.random(frame.shape) < missing), y


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_give_the_oracles_rules(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    # 64 and 4,096 rows fill a word and a zone; the last table has two tiers of zones.
    n_rows = [64, 129, 300, 500][seed % 4] if seed < 23 else [4096, 4500][seed - 23]
    shape = rng.choice([2, 3, 6]), rng.choice([0, 0.1]), 0.3 if n_rows < 1000 else 0.05
    frame, y = random_table(rng, n_rows, *shape)
    weights = [np.ones(n_rows), rng.integers(1, 4, n_rows), rng.integers(2, 24, n_rows) / 8]
    weights, subsets = weights[seed % 3], bool(rng.integers(2))
    cost, first_wave = rng.choice([0.1, 0.25, 1]), rng.choice([3, 1024])
    monkeypatch.setattr("c45.rules.candidates._FIRST_WAVE", first_wave)
    slight = [1 / 8000, 1 / 7.1][seed // 2 % 2]
    monkeypatch.setattr("c45.rules.candidates._SLIGHT", slight)
    oracle = Oracle(frame, y, weights, subsets, cost, first_wave, slight)
    model = C45RulesClassifier(subsets=subsets, rule_cost=cost).fit(frame, y, weights)

    assert [rule.label for rule in model.rules_] == [label for _, label in oracle.rules]
    assert model.default_.label == oracle.default
    fresh = random_table(rng, 1000, *shape)[0]
    X = {name: fresh[name].to_numpy() for name in fresh}
    for rule, expected in zip(model.rules_, oracle.rules, strict=True):
        spelt = [(c.column.name, c.operator, c.levels or c.threshold) for c in rule.conditions]
        np.testing.assert_array_equal(meets(X, spelt), meets(X, expected[0]))
        assert (rule.cases, rule.errors) == oracle.tally(*expected)
        assert rule.confidence == oracle.confidence(expected)
        assert rule.coverage == rule.cases / weights.sum()

    places, decided = first_met(X, oracle.rules), first_met(oracle.X, oracle.rules)
    np.testing.assert_array_equal(model.apply(fresh), (places + 1) % (len(oracle.rules) + 1))
    counts = np.array([oracle.counts(decided == place) for place in range(len(oracle.rules) + 1)])
    assert [rule.decided for rule in (*model.rules_, model.default_)] == counts.sum(axis=1).tolist()
    counts[-1] = counts[-1] if counts[-1].any() else counts.sum(axis=0)
    shares = (counts / counts.sum(axis=1, keepdims=True))[places]
    np.testing.assert_allclose(model.predict_proba(fresh), shares)
    np.testing.assert_array_equal(model.predict(fresh), oracle.classes[shares.argmax(axis=1)])
