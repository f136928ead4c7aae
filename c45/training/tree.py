"""From encoded cases to a tree's model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from c45.learn import quietly
from c45.models.classifier import first_maximum
from c45.models.notices import Notice
from c45.models.tree import TreeModel
from c45.options import Options
from c45.training.cases import AnyCases
from c45.training.identifiers import renumbered
from c45.training.notices import find_notices
from c45.training.weighting import merits, resolved
from c45.tree import Tree, distributions
from skel.mining.terminal import Progress


def train_tree(cases: AnyCases, options: Options, report: Progress = quietly) -> list[TreeModel]:
    """Return the tree as grown and then, unless pruning is off, as pruned."""
    options = resolved(options, cases.target)
    cases = cases.gathered() if options.windowing else cases
    attributes, notices = cases.testable(), find_notices(cases.table)
    grown, pruned = cases.learn(attributes, options, report)
    models = [tree_model(cases, replace(options, prune=False), grown, attributes, notices)]
    if pruned is not None:
        models.append(tree_model(cases, options, pruned, attributes, notices))
    return models


def tree_model(
    cases: AnyCases,
    options: Options,
    tree: Tree,
    attributes: list[int],
    notices: tuple[Notice, ...] = (),
) -> TreeModel:
    """The model of a tree that was grown on these attributes."""
    if (scale := merits(options, cases.target)) is not None:
        tree = _cheapest_labels(tree, scale)
    tree = renumbered(tree, attributes)
    return TreeModel(cases.table.schema, cases.target, options, tree, notices=notices)


def _cheapest_labels(tree: Tree, merits: NDArray[np.float64]) -> Tree:
    """Label each node with the class that costs least there, and an empty leaf as its parent."""
    labels = first_maximum(distributions(tree) @ merits)
    labels[1:] = np.where(tree.cases[1:] > 0, labels[1:], labels.repeat(tree.n_branches))
    return tree._replace(label=labels)
