"""A tree as text, in C4.5's layout."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from c45.outline import opened, subtree_sizes
from c45.views.conditions import branches_of
from skel.mining.terminal import printable
from skel.tables.problems import counted

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

Style = Callable[[str, str], str]
_INDENT = "|   "


def plain(text: str, style: str) -> str:
    return text


def hidden_nodes(size: int) -> str:
    """Say how many nodes a subtree of this size hides when it is folded."""
    return f"+{counted(size - 1, 'node')}"


def tree_lines(
    model: TreeModel, *, width: int = 80, most_lines: int | None = None, style: Style = plain
) -> Iterator[str]:
    """Yield a line for each branch: a node's leaves first, then its subtrees.

    A subtree that would overrun `width` moves to the end, as [S1], [S2] and so on, which keeps the
    text linear in the size of the tree. With `most_lines`, the lighter subtrees are folded.
    """
    return _Printer(model, width, most_lines, style).lines()


class _Printer:
    def __init__(self, model: TreeModel, width: int, most_lines: int | None, style: Style) -> None:
        self.model, self.width, self.style = model, width, style
        tree = model.tree
        self.n_branches, self.labels = tree.n_branches.tolist(), tree.label.tolist()
        self.cases, self.errors = tree.cases.tolist(), tree.errors.tolist()
        self.classes = [printable(level) for level in model.target.levels]
        self.is_open = opened(tree, most_lines)
        self.sizes = [] if most_lines is None else subtree_sizes(tree)

    def lines(self) -> Iterator[str]:
        if not self.is_open[0]:
            yield self._outcome(0, self.style)
            return
        roots = [0]
        for number, root in enumerate(roots):  # the list grows as subtrees move to the end
            if number:
                yield from ("", self.style(f"Subtree [S{number}]", "bold"), "")
            yield from self._subtree(root, roots)

    def _subtree(self, root: int, roots: list[int]) -> Iterator[str]:
        path = [iter(self._branches(root))]
        while path:
            if (branch := next(path[-1], None)) is None:
                path.pop()
                continue
            child, condition = branch
            line = self.style(_INDENT * (len(path) - 1), "dim") + condition
            if not self.is_open[child]:
                yield f"{line} {self._outcome(child, self.style)}"
            elif self._overruns(below := self._branches(child), len(path)):
                roots.append(child)
                yield f"{line} [S{len(roots) - 1}]"
            else:
                path.append(iter(below))
                yield line

    def _branches(self, node: int) -> list[tuple[int, str]]:
        branches = [
            (child, f"{condition}{':' if condition.operator == 'in' else ' :'}")
            for child, condition in branches_of(self.model, node)
        ]
        return sorted(branches, key=lambda branch: self.is_open[branch[0]])

    def _overruns(self, branches: list[tuple[int, str]], depth: int) -> bool:
        if (indent := depth * len(_INDENT)) <= self.width // 4:
            return False  # long lines near the margin would gain little from a move
        for child, condition in branches:
            outcome = "" if self.is_open[child] else f" {self._outcome(child, plain)}"
            if indent + len(condition) + len(outcome) > self.width:
                return True
        return False

    def _outcome(self, node: int, style: Style) -> str:
        remark = _figures(self.cases[node], self.errors[node])
        if self.n_branches[node]:
            remark += f" [{hidden_nodes(self.sizes[node])}]"
        return f"{style(self.classes[self.labels[node]], 'cyan')} {style(remark, 'dim')}"


@functools.lru_cache(maxsize=4096)
def _figures(cases: float, errors: float) -> str:
    return f"({cases:.1f}/{errors:.1f})" if errors > 1e-9 else f"({cases:.1f})"
