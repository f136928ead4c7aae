"""Pruning without subtree raising, which needs the counts from growth and no cases."""

from __future__ import annotations

from c45.kernels import kernel
from c45.kernels.draft import Draft
from c45.kernels.pruning import keep_or_cut
from c45.kernels.table import Rules


@kernel
def cut_back(tree: Draft, rules: Rules) -> None:
    for index in range(len(tree.nodes) - 1, -1, -1):
        keep_or_cut(tree, index, rules)
