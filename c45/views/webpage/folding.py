"""A tree that folds, as nested <details>: a row for each node, and no need of a script."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from c45.outline import opened, subtree_sizes
from c45.views.conditions import Condition, branches_of
from c45.views.looks import remembered, weight_text
from c45.views.text import hidden_nodes
from c45.views.webpage.markup import asset, class_bar, class_name, text
from skel.mining.terminal import percent
from skel.tables import CATEGORICAL
from skel.tables.problems import counted

if TYPE_CHECKING:
    from c45.models.tree import TreeModel

_OPEN_AT_FIRST = 30
_MOST_IN_NOTEBOOK = 1000
_MOST_NESTED = 24  # deeper rows would have no room, and browsers flatten very deep markup
_WIDEST_CLASS = 28
_HEADER = (
    '<div class="row head"><span>Branch</span><span>Class</span><span>Class shares</span>'
    "<span>Cases</span><span>Right</span></div>"
)


def folding_tree(model: TreeModel, name: str, most_nodes: int | None = None) -> str:
    """`name` starts the ids of its parts."""
    longest = max(len(str(level)) for level in model.target.levels)
    start = f'<div class="tree" style="--class: {min(longest + 6, _WIDEST_CLASS)}ch">'
    return "\n".join([start, _HEADER, *_Rows(model, name, most_nodes), "</div>"])


def notebook_view(model: TreeModel) -> str:
    size = f"{counted(model.n_nodes, 'node')}, {counted(model.n_leaves, 'leaf', 'leaves')}"
    caption = f'<p class="remark">A tree for <b>{text(model.target.name)}</b>: {size}</p>'
    tree = folding_tree(model, "c45", _MOST_IN_NOTEBOOK)
    return f'<div class="c45"><style>{asset("tree.css")}</style>{caption}{tree}</div>'


def condition_html(condition: Condition) -> str:
    sign = ""  # a number's answer has its own
    if condition.operator == "in":
        sign = "= " if len(condition.levels) == 1 else "is one of "
    return f"{text(condition.column.name)} {sign}<b>{text(condition.answer)}</b>"


class _Rows:
    """The page has the branches of the tests that are `is_kept`; those `is_open` show at first."""

    def __init__(self, model: TreeModel, name: str, most_nodes: int | None) -> None:
        self.model, self.tree, self.name = model, model.tree, name
        self.sizes, self.is_kept = subtree_sizes(self.tree), opened(self.tree, most_nodes)
        self.is_open = opened(self.tree, _OPEN_AT_FIRST)
        self.roots, self._figures = [0], remembered(self._write_figures)

    def __iter__(self) -> Iterator[str]:
        for number, root in enumerate(self.roots):  # the list grows as deep subtrees move out
            title = f'<b id="{self.name}-S{number}">Subtree S{number}</b>'
            yield from self._subtree(root, title if number else "<b>All cases</b>")

    def _subtree(self, root: int, title: str) -> Iterator[str]:
        path = [iter([(root, title)])]
        while path:
            if (branch := next(path[-1], None)) is None:
                path.pop()
                yield "</div></details>" if path else ""
                continue
            node, words = branch
            if self.is_kept[node] and len(path) <= _MOST_NESTED:
                state = " open" if self.is_open[node] else ""
                yield f"<details{state}>{self._row('summary', node, words)}<div>"
                path.append(self._branches(node))
                continue
            if self.is_kept[node]:
                number = len(self.roots)
                self.roots.append(node)
                words += f' <a href="#{self.name}-S{number}">see S{number}</a>'
            yield self._row("div", node, words)

    def _branches(self, node: int) -> Iterator[tuple[int, str]]:
        """A category's branches come heaviest first."""
        branches = branches_of(self.model, node)
        if self.model.schema[self.tree.attribute.item(node)].kind == CATEGORICAL:
            branches.sort(key=lambda branch: -self.tree.cases[branch[0]])
        return ((child, condition_html(condition)) for child, condition in branches)

    def _row(self, tag: str, node: int, words: str) -> str:
        cases, counts = self.tree.cases.item(node), tuple(self.tree.counts[node].tolist())
        if self.sizes[node] > 1:
            words += f" <small>{hidden_nodes(self.sizes[node])}</small>"
        return (
            f'<{tag} class="row{"" if cases else " empty"}" data-node="{node}"><span>{words}</span>'
            f"{self._figures(self.tree.label.item(node), cases, counts)}</{tag}>"
        )

    def _write_figures(self, label: int, cases: float, counts: tuple[float, ...]) -> str:
        classes, right = self.model.target.levels, percent(counts[label], cases) if cases else ""
        return (
            f"{class_name(classes, label)}{class_bar(classes, counts)}"
            f"<span>{text(weight_text(cases))}</span><span>{text(right)}</span>"
        )
