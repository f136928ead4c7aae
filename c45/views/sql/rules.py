"""A rule set as one flat CASE. SQL's NULL meets no condition, just as an unknown value does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from c45.rules.ruleset import class_shares
from c45.views.sql.terms import Source, TableName, class_literals, number

if TYPE_CHECKING:
    from c45.models.rules import RulesModel

_MOST_CHAINED = 50  # SQLite nests a chain of ANDs, and refuses a depth of 1,000


def rules_sql(
    model: RulesModel, table: TableName, id: str | None, probabilities: bool, rule: bool
) -> str:
    tested = (condition.column for each in model.rules for condition in each.conditions)
    source, classes = Source(table, tested, id), model.target.levels
    p, numbers = source.prefix, [each.number for each in (*model.rules, model.default)]
    whens = "".join(
        f"\n    WHEN {_all_of(list(map(source.condition, each.conditions)))} THEN {each.number}"
        for each in model.rules
    )
    literals, shares = class_literals(classes), class_shares(model.ruleset)

    def by_rule(values: list[str]) -> str:
        whens = "".join(f"\n    WHEN {n} THEN {v}" for n, v in zip(numbers, values, strict=True))
        return f"CASE {p}rule{whens}\n  END"

    outputs = [("prediction", by_rule([literals[label] for label in model.ruleset.label]))]
    if rule:
        outputs += [("rule", f"{p}rule")]
    for k, level in enumerate(classes if probabilities else ()):
        outputs += [(f"probability_{level}", by_rule(list(map(number, shares[:, k]))))]
    selected = ",\n  ".join(source.outputs(outputs))
    decision = f"CASE{whens}\n    ELSE 0\n  END" if whens else "0"
    return f"""\
SELECT
  {selected}
FROM (
  SELECT {source.keys}, {decision} AS {p}rule
  FROM ({source.select}) AS {p}rows
) AS {p}decided
ORDER BY {source.row}
"""


def _all_of(terms: list[str]) -> str:
    if len(terms) <= _MOST_CHAINED:
        return " AND ".join(terms)
    starts = range(0, len(terms), _MOST_CHAINED)
    return _all_of([f"({_all_of(terms[start : start + _MOST_CHAINED])})" for start in starts])
