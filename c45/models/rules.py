"""A rule set with the names that it needs to read tables. Free of scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.models.base import Predictor, options_from_file
from c45.models.rules_file import rules_from_file
from c45.rules.options import RuleOptions
from c45.rules.ruleset import RuleSet, class_shares
from c45.training.notices import notices_from_file, notices_to_file
from c45.views.rule import Rule, named_rules, rule_lines
from c45.views.sql.rules import rules_sql
from c45.views.sql.terms import TableName
from c45.views.webpage.evaluation import Evaluation
from c45.views.webpage.rules import rules_page
from skel.mining.model_file import ModelFile, read_model, require, write_model
from skel.mining.terminal import percent, printable
from skel.tables import DataError, Table

KIND = "c45-rules"


@dataclass(frozen=True, eq=False, repr=False)
class RulesModel(Predictor):
    rule_options: RuleOptions
    ruleset: RuleSet

    def __repr__(self) -> str:
        return f"<RulesModel of {self.target.name!r}: {len(self.ruleset.label) - 1:,} rules>"

    @cached_property
    def _named(self) -> list[Rule]:
        return named_rules(self.ruleset, self.schema, self.target)

    @property
    def rules(self) -> list[Rule]:
        return self._named[:-1]

    @property
    def default(self) -> Rule:
        return self._named[-1]

    @property
    def parameters(self) -> dict[str, Any]:
        cost, most = self.rule_options.rule_cost, self.rule_options.max_rules
        return self.options.parameters | {
            "rule_cost": None if cost is None else float(cost),
            "max_rules": None if most is None else int(most),
        }

    def _lay_out(self) -> Any:
        from c45.models.matcher import Matcher

        return Matcher.of(self.ruleset)

    def _places(self, table: Table) -> NDArray[np.int32]:
        matcher: Any = self._classifier
        return np.asarray(matcher.places(table.columns, table.n_rows))

    def apply(self, table: Table) -> NDArray[np.intp]:
        """Return the number of the rule that decides each row; 0 for the default."""
        return np.roll(np.arange(len(self.ruleset.label)), -1).take(self._places(table))

    def explain(self, table: Table) -> list[str]:
        """Say for each row what its class is, and by which rule."""
        shares = class_shares(self.ruleset)[np.arange(len(self._named)), self.ruleset.label]
        reasons = [
            f"{printable(rule.label)} ({percent(share, 1)}): "
            + (f"rule {rule.number}, {rule.premise}" if rule.number else "no rule applies")
            for rule, share in zip(self._named, shares, strict=True)
        ]
        return [reasons[place] for place in self._places(table).tolist()]

    def to_dict(self) -> dict[str, Any]:
        return {"rules": [rule.to_dict() for rule in self.rules], "default": self.default.to_dict()}

    def to_text(self) -> str:
        return "".join(f"{line}\n" for line in rule_lines(self._named))

    def to_html(self, evaluations: Sequence[Evaluation] = ()) -> str:
        return rules_page(self, evaluations)

    def to_sql(
        self,
        table: TableName = "data",
        *,
        id: str | None = None,
        probabilities: bool = False,
        rule: bool = False,
    ) -> str:
        return rules_sql(self, table, id, probabilities, rule)

    def save(self, path: str | PathLike[str]) -> None:
        content = self.parameters, self.ruleset._asdict(), notices_to_file(self.notices)
        write_model(path, ModelFile(KIND, self.schema, self.target, *content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> RulesModel:
        return read_model(path, {KIND: cls.from_file})

    @classmethod
    def from_file(cls, file: ModelFile) -> RulesModel:
        own = RuleOptions(file.parameters["rule_cost"], file.parameters["max_rules"])
        options = options_from_file(file, "rule_cost", "max_rules")
        require(options.costs is None and not options.windowing, "it has a tree's settings")
        rules, notices = rules_from_file(file), notices_from_file(file)
        return cls(file.schema, file.target, options, own, rules, notices=notices)


def require_rules(model: Predictor) -> RulesModel:
    if not isinstance(model, RulesModel):
        raise DataError("--rule is for a rule set, which `c45 rules` makes")
    return model
