"""What a branch or a rule asks of one column, and the one place where that is put into words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from c45.outline import children
from c45.tree import NO_BRANCH, NO_GROUPS
from skel.mining.terminal import printable
from skel.tables import CATEGORICAL, Column, Level
from skel.tables.dates import date_text

if TYPE_CHECKING:
    from c45.models.tree import TreeModel


class Condition(NamedTuple):
    """`<=` and `>` compare with `threshold`; `in` asks for one of `levels`.

    >>> print(Condition(Column("age"), ">", 30.0), Condition(Column("k"), "in", levels=("a", "b")))
    age > 30 k in {a,b}
    """

    column: Column
    operator: Literal["<=", ">", "in"]
    threshold: float = 0.0
    levels: tuple[Level, ...] = ()

    def __str__(self) -> str:
        name = printable(self.column.name)
        if self.operator != "in":
            return f"{name} {self.operator} {value_text(self.column, self.threshold)}"
        listed = ",".join(map(printable, self.levels))
        return f"{name} = {listed}" if len(self.levels) == 1 else f"{name} in {{{listed}}}"

    @property
    def answer(self) -> str:
        """The condition without its column, as a picture writes it beside a branch."""
        if self.operator == "in":
            return ", ".join(map(printable, self.levels))
        return f"{self.operator.replace('<=', '≤')} {value_text(self.column, self.threshold)}"


def value_text(column: Column, value: float) -> str:
    """Write a threshold, or any other value of an ordered column."""
    return date_text(value) if column.is_date else number_text(value)


def plain_value(column: Column, value: float) -> float | str:
    """Give a threshold as JSON holds it: a number, or a date as ISO text."""
    return date_text(value) if column.is_date else float(value)


def number_text(number: float) -> str:
    """Write the shortest text that parses back to the same double.

    >>> number_text(75.0), number_text(1e-8), number_text(0.1 + 0.2)
    ('75', '1e-08', '0.30000000000000004')
    """
    return repr(float(number)).removesuffix(".0")


def branches_of(model: TreeModel, node: int) -> list[tuple[int, Condition]]:
    """List a test's children in their order, each with the condition that leads to it."""
    column = model.schema[model.tree.attribute.item(node)]
    if column.kind == CATEGORICAL:
        conditions = [Condition(column, "in", levels=tuple(g)) for g in branch_levels(model, node)]
    else:
        threshold = model.tree.threshold.item(node)
        conditions = [Condition(column, "<=", threshold), Condition(column, ">", threshold)]
    return list(zip(children(model.tree, node), conditions, strict=True))


def branch_levels(model: TreeModel, node: int) -> list[list[Level]]:
    """List the levels that take each branch of a test on a category."""
    tree = model.tree
    levels, start = model.schema[tree.attribute[node]].levels, tree.group_start[node]
    if start == NO_GROUPS:
        return [[level] for level in levels]
    groups: list[list[Level]] = [[] for _ in range(tree.n_branches[node])]
    for level, branch in zip(
        levels, tree.groups[start : start + len(levels)].tolist(), strict=True
    ):
        if branch != NO_BRANCH:
            groups[branch].append(level)
    return groups
