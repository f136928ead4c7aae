"""C4.5 at its plainest: recursive, slow, and sharing nothing with the package.

A case is (row, label, weight). A row holds numbers and level codes, with None for unknown.
"""

from dataclasses import dataclass, field
from itertools import combinations, pairwise
from math import log2, sqrt

EPSILON, TIE = 1e-3, 1e-10
DEVIATIONS = [
    *[(0, 4), (0.001, 3.09), (0.005, 2.58), (0.01, 2.33), (0.05, 1.65)],
    *[(0.1, 1.28), (0.2, 0.84), (0.4, 0.25), (1, 0)],
]


@dataclass
class Node:
    counts: list
    label: int
    errors: float = 0
    attribute: int | None = None
    threshold: float | None = None
    values: list | None = None  # the levels of each branch
    grouped: bool = False
    branches: list = field(default_factory=list)

    def branch_of(self, row):
        value = row[self.attribute]
        if value is None:
            return None
        if self.values is None:
            return int(value > self.threshold)
        return next((i for i, levels in enumerate(self.values) if value in levels), None)


def at_least(a, b):
    return a >= b - TIE


def first_maximum(values):
    best = 0
    for i, value in enumerate(values):
        if value > values[best] + TIE:
            best = i
    return best


def information(counts):
    total = sum(counts)
    return (total * log2(total) if total > 0 else 0) - sum(c * log2(c) for c in counts if c > 0)


def weight(cases):
    return sum(w for _, _, w in cases)


def add(*tallies):
    return [sum(column) for column in zip(*tallies, strict=True)]


def divide(node, cases):
    """Return each branch's cases, and its share of the known weight."""
    n_branches = 2 if node.values is None else len(node.values)
    known = [[c for c in cases if node.branch_of(c[0]) == i] for i in range(n_branches)]
    unknown = [c for c in cases if node.branch_of(c[0]) is None]
    shares = [weight(part) / sum(map(weight, known)) for part in known]
    parts = [
        part + [(row, label, w * share) for row, label, w in unknown] if part else []
        for part, share in zip(known, shares, strict=True)
    ]
    return parts, shares


def classify(node, row):
    """Return the probability of each class."""
    total = sum(node.counts)
    if not node.branches:
        if total > 0:
            return [count / total for count in node.counts]
        return [float(k == node.label) for k in range(len(node.counts))]
    if (branch := node.branch_of(row)) is not None:
        return classify(node.branches[branch], row)
    return add(*([p * sum(b.counts) / total for p in classify(b, row)] for b in node.branches))


@dataclass
class C45:
    cases: list
    n_levels: list  # None for a numeric attribute
    n_classes: int
    min_cases: float = 2
    confidence: float = 0.25
    subsets: bool = False
    criterion: str = "gain_ratio"
    prune: bool = True

    def fit(self):
        tree = self.grow(self.cases, tested=set())
        if self.prune:
            tree = self.pruned(tree, self.cases)
            self.tidy_groups(tree, {})
        return tree

    def tally(self, cases):
        return [weight([c for c in cases if c[1] == k]) for k in range(self.n_classes)]

    # Growing

    def grow(self, cases, tested):
        counts = self.tally(cases)
        label = first_maximum(counts)
        leaf = Node(counts, label, sum(counts) - counts[label])
        if leaf.errors == 0 or not at_least(sum(counts), 2 * self.min_cases):
            return leaf
        if (test := self.best_test(cases, tested)) is None:
            return leaf
        node = Node(counts, label, **test)
        node.branches = [
            self.grow(part, tested | {node.attribute}) if part else Node(self.tally([]), label)
            for part in divide(node, cases)[0]
        ]
        node.errors = sum(branch.errors for branch in node.branches)
        return Node(counts, label, node.errors) if node.errors >= leaf.errors - EPSILON else node

    def best_test(self, cases, tested):
        usable = {}
        for a, n_levels in enumerate(self.n_levels):
            known = [(row[a], label, w) for row, label, w in cases if row[a] is not None]
            unknown = weight([c for c in cases if c[0][a] is None])
            if n_levels is None:
                found = self.cut(a, known, unknown)
            elif self.subsets and n_levels > 2:
                found = self.grouping(self.by_level(known, n_levels), unknown)
            else:
                found = a not in tested and self.multiway(self.by_level(known, n_levels), unknown)
            if found and found[0] > -EPSILON:
                usable[a] = found
        many = [(n or 0) >= 0.3 * weight(self.cases) for n in self.n_levels]
        everyone = all(many) and not self.subsets
        gains = [gain for a, (gain, _, _) in usable.items() if everyone or not many[a]]
        mean = sum(gains) / len(gains) if gains else 1e6
        best, best_score = None, -EPSILON
        for a, (gain, split, test) in usable.items():
            if self.criterion == "gain":
                score = gain if split > 0 else -1
            else:
                score = gain / split if at_least(gain, mean - EPSILON) and split > EPSILON else -1
            if score > best_score + TIE:
                best, best_score = {"attribute": a, **test}, score
        return best

    def by_level(self, known, n_levels):
        return [self.tally([c for c in known if c[0] == level]) for level in range(n_levels)]

    def measure(self, parts, known, unknown, least):
        """Return the gain and split information of `parts`, which divide the counts `known`."""
        total = sum(known) + unknown
        split = information([unknown, *map(sum, parts)]) / total
        if sum(at_least(sum(part), least) for part in parts) < 2:
            return -EPSILON, split
        drop = information(known) - sum(map(information, parts))
        return (1 - unknown / total) * drop / sum(known), split

    def multiway(self, parts, unknown):
        values = [[level] for level in range(len(parts))]
        return *self.measure(parts, add(*parts), unknown, self.min_cases), {"values": values}

    def cut(self, a, known, unknown):
        m, total = self.min_cases, weight(known)
        if not at_least(total, 2 * m):
            return None
        side = 0.1 * total / self.n_classes
        side = m if side <= m else min(side, 25)
        candidates = []
        for low, high in pairwise(sorted({value for value, _, _ in known})):
            below = self.tally([c for c in known if c[0] <= low])
            above = self.tally([c for c in known if c[0] > low])
            if at_least(sum(below), side) and at_least(total - side, sum(below)):
                scores = self.measure([below, above], add(below, above), unknown, m)
                candidates.append((*scores, low, high))
        if not candidates:
            return None
        gain, split, low, high = candidates[first_maximum([c[0] for c in candidates])]
        gain -= log2(len(candidates)) / (total + unknown)
        limit = low + (high - low) * (0.5 + 1e-9)
        values = [row[a] for row, _, _ in self.cases if row[a] is not None]
        threshold = max(value for value in values if value < high and value <= limit)
        return (gain, split, {"threshold": threshold}) if gain > TIE else None

    def grouping(self, by_level, unknown):
        known, by_gain = add(*by_level), self.criterion == "gain"
        if sum(known) < EPSILON:
            return None

        def counts(block):
            return add(*(by_level[level] for level in block))

        def rate(blocks, least=1):
            gain, split = self.measure([counts(block) for block in blocks], known, unknown, least)
            if by_gain:
                return gain, split, gain if split > 0 and gain > -EPSILON else -EPSILON
            return gain, split, gain / split if at_least(gain, 0) and split > EPSILON else -EPSILON

        def merged(blocks, i, j):
            blocks = list(blocks)
            blocks[i], blocks[j] = blocks[i] + blocks[j], blocks[-1]
            return blocks[:-1]

        def is_pure(block, k):
            return at_least(0.1, sum(counts(block)) - counts(block)[k])

        levels = range(len(by_level))
        current = rate([[level] for level in levels])
        aside = [level for level in levels if at_least(0.5, sum(by_level[level]))]
        blocks = [[level] for level in levels if level not in aside]
        i = 0
        while i < len(blocks) - 1:
            k = next((k for k, n in enumerate(counts(blocks[i])) if at_least(n, 0.1)), None)
            j = i + 1 if k is not None and is_pure(blocks[i], k) else len(blocks)
            while j < len(blocks):
                if is_pure(blocks[j], k):
                    blocks = merged(blocks, i, j)
                    current = rate(blocks)
                else:
                    j += 1
            i += 1
        half = current[0] / 2
        while len(blocks) > 2:
            weights = [sum(counts(block)) for block in blocks]
            n_heavy = sum(at_least(w, self.min_cases) for w in weights)
            barred = first_maximum(weights) if n_heavy < 3 else None
            must_merge = by_gain or n_heavy < 2
            choice, best_gain, best_value = None, -EPSILON, 0
            for pair in combinations(range(len(blocks)), 2):
                gain, _, value = rate(merged(blocks, *pair))
                if barred not in pair and (
                    at_least(value, best_value)
                    or (at_least(gain, half) and not at_least(best_gain, half))
                    or (choice is None and must_merge)
                ):
                    choice, best_gain, best_value = pair, gain, value
            if not must_merge and (choice is None or best_value < current[2] + 1e-5):
                break
            blocks = merged(blocks, *choice)
            current = rate(blocks)
        if at_least(0, current[2]):
            return None
        values = [sorted(block) for block in [*blocks, aside] if block]
        return rate(blocks, self.min_cases)[0], current[1], {"values": values, "grouped": True}

    # Pruning

    def extra_errors(self, n, e):
        cf = self.confidence
        if e < 1e-6:
            return n * (1 - cf ** (1 / n))
        if e < 0.9999:
            none = self.extra_errors(n, 0)
            return none + e * (self.extra_errors(n, 1) - none)
        if at_least(e + 0.5, n):
            return 0.67 * (n - e)
        (x0, z0), (x1, z1) = next(pair for pair in pairwise(DEVIATIONS) if cf <= pair[1][0])
        z, h = z0 + (z1 - z0) * (cf - x0) / (x1 - x0), e + 0.5
        return n * (h + z * z / 2 + z * sqrt(h * (1 - h / n) + z * z / 4)) / (n + z * z) - e

    def as_leaf(self, node, cases):
        counts, label = self.tally(cases), node.label
        for k, count in enumerate(counts):
            if count > counts[label] + TIE:
                label = k
        errors = sum(counts) - counts[label]
        return Node(counts, label, errors + self.extra_errors(sum(counts), errors))

    def estimate(self, node, cases):
        if not node.branches:
            return self.as_leaf(node, cases).errors
        parts = zip(node.branches, divide(node, cases)[0], strict=True)
        return sum(self.estimate(branch, part) for branch, part in parts if part)

    def pruned(self, node, cases):
        leaf = self.as_leaf(node, cases)
        if not node.branches:
            return leaf
        node.counts, node.label, node.errors = leaf.counts, leaf.label, 0
        parts, shares = divide(node, cases)
        largest = 0
        for i, part in enumerate(parts):
            if part:
                node.branches[i] = self.pruned(node.branches[i], part)
                node.errors += node.branches[i].errors
                largest = i if at_least(shares[i], shares[largest]) else largest
        raised = self.estimate(node.branches[largest], cases)
        if leaf.errors <= raised + 0.1 and leaf.errors <= node.errors + 0.1:
            return leaf
        return self.pruned(node.branches[largest], cases) if raised <= node.errors + 0.1 else node

    def tidy_groups(self, node, allowed):
        if node.grouped and node.attribute in allowed:
            node.values[-1] = [v for v in node.values[-1] if v in allowed[node.attribute]]
            if not node.values[-1]:
                del node.values[-1], node.branches[-1]
        for i, branch in enumerate(node.branches):
            self.tidy_groups(
                branch, allowed | {node.attribute: node.values[i]} if node.grouped else allowed
            )
