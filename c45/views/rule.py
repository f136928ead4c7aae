"""Rules in terms of their columns' names and levels, and as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from c45.rules.ruleset import ABOVE, AMONG, RuleSet, confidence_of
from c45.views.conditions import Condition, plain_value
from c45.views.text import Style, plain
from skel.mining.terminal import percent, printable
from skel.tables import Column, Level, Schema


@dataclass(frozen=True)
class Rule:
    """If a row meets all the `conditions`, and no earlier rule, its class is `label`.

    The figures are weights of training cases. Those of the default, which has number 0 and no
    conditions, are for the cases that meet no rule.
    """

    number: int  # from 1, in the order in which rules are tried
    conditions: tuple[Condition, ...]
    label: Level
    cases: float  # that meet the conditions
    errors: float  # among those cases
    coverage: float  # their share of all cases
    confidence: float  # (cases - errors + 1) / (cases + 2)
    decided: float  # the cases that meet this rule and no earlier one

    @property
    def premise(self) -> str:
        """The conditions, in words."""
        return " and ".join(map(str, self.conditions))

    def __repr__(self) -> str:
        return f"<Rule {self.number}: {self}; {_figures(self)}>"

    def __str__(self) -> str:
        label = printable(self.label)
        return f"if {self.premise} then {label}" if self.conditions else f"otherwise {label}"

    def to_dict(self) -> dict[str, Any]:
        """Return the rule as plain data."""
        figures = ("cases", "errors", "coverage", "confidence", "decided")
        return {
            "number": self.number,
            "conditions": list(map(_condition_dict, self.conditions)),
            "class": self.label,
            **{name: getattr(self, name) for name in figures},
        }


def _condition_dict(condition: Condition) -> dict[str, Any]:
    test = {"attribute": condition.column.name, "operator": condition.operator}
    if condition.operator == "in":
        return {**test, "values": list(condition.levels)}
    return {**test, "threshold": plain_value(condition.column, condition.threshold)}


def named_rules(rules: RuleSet, schema: Schema, target: Column) -> list[Rule]:
    """Every rule in order, and then the default."""
    conditions = [_condition(rules, which, schema) for which in range(len(rules.attribute))]
    decided, confidence = rules.counts.sum(axis=1), confidence_of(rules.cases, rules.errors)
    figures = rules.cases, rules.errors, rules.cases / decided.sum(), confidence, decided
    return [
        Rule(
            (place + 1) % len(rules.label),
            tuple(conditions[rules.first_condition[place] : rules.first_condition[place + 1]]),
            target.levels[label],
            *(float(figure[place]) for figure in figures),
        )
        for place, label in enumerate(rules.label)
    ]


def _condition(rules: RuleSet, which: int, schema: Schema) -> Condition:
    column, operator = schema[rules.attribute[which]], rules.operator[which]
    if operator == AMONG:
        codes = rules.levels[rules.first_level[which] : rules.first_level[which + 1]]
        return Condition(column, "in", levels=tuple(column.levels[code] for code in codes))
    return Condition(column, ">" if operator == ABOVE else "<=", float(rules.threshold[which]))


def rule_lines(rules: Sequence[Rule], style: Style = plain) -> Iterator[str]:
    """Yield a paragraph for each rule, with a line for each condition."""
    for place, rule in enumerate(rules):
        if place:
            yield ""
        title = f"Rule {rule.number}" if rule.number else "Default"
        yield f"{style(title, 'bold')}  {style(_figures(rule), 'dim')}".rstrip()
        for step, condition in enumerate(rule.conditions):
            yield f"  {style('and ' if step else 'if  ', 'dim')} {condition}"
        word = "then" if rule.number else "otherwise"
        yield f"  {style(word, 'dim')} {style(printable(rule.label), 'cyan')}"


def _figures(rule: Rule) -> str:
    if not rule.cases:
        return "covers no training case"
    cases = f"{rule.cases:,.1f}".removesuffix(".0")
    noun = "case" if cases == "1" else "cases"
    return f"covers {cases} {noun} ({percent(rule.coverage, 1)}), confidence {rule.confidence:.1%}"
