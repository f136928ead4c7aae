"""A fitted rule set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45 import views
from c45.models.base import Model, options_from_file
from c45.models.evaluation import Evaluation
from c45.models.notices import notices_from_file
from c45.models.rules_file import rules_from_file
from c45.options import RuleOptions
from c45.rules.ruleset import RuleSet, class_shares
from c45.views.rule import Rule, named_rules, rule_lines
from skel.mining.model_file import ModelFile, require
from skel.mining.terminal import percent, printable

if TYPE_CHECKING:
    from c45.models.matcher import Matcher


@dataclass(frozen=True, eq=False, repr=False)
class RulesModel(Model):
    """A fitted rule set, with the names that it needs to read tables."""

    KIND = "c45-rules"

    rule_options: RuleOptions
    ruleset: RuleSet

    @property
    def rules(self) -> list[Rule]:
        """The rules, in the order in which they are tried."""
        return self._named[:-1]

    @property
    def default(self) -> Rule:
        """The rule for a row that meets no other."""
        return self._named[-1]

    @property
    def parameters(self) -> dict[str, Any]:
        return self.options.parameters | self.rule_options.parameters

    @property
    def sizes(self) -> dict[str, int]:
        """The numbers of `rules` and `conditions`."""
        return {"rules": len(self.ruleset.label) - 1, "conditions": len(self.ruleset.attribute)}

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the number of the rule that decides each row; 0 for the default."""
        return np.roll(np.arange(len(self.ruleset.label)), -1).take(self._places(X))

    def explain(self, X: Any) -> list[str]:
        """Return a line for each row, with its class and the rule that decides it."""
        return [self._reasons[place] for place in self._places(X).tolist()]

    def to_dict(self) -> dict[str, Any]:
        """Return the `rules` and the `default` as dicts."""
        return {"rules": [rule.to_dict() for rule in self.rules], "default": self.default.to_dict()}

    def to_text(self) -> str:
        """Return a paragraph for each rule."""
        return "".join(f"{line}\n" for line in rule_lines(self._named))

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        *,
        id: str | None = None,
        probabilities: bool = False,
        rule: bool = False,
    ) -> str:
        """Return a SELECT that gives each row of `table` its `prediction`."""
        return views.rules_sql(self, table, id, probabilities, rule)

    def count_tests(self) -> list[int]:
        return np.bincount(self.ruleset.attribute, minlength=len(self.schema)).tolist()

    def page(self, evaluations: Sequence[Evaluation]) -> str:
        return views.rules_page(self, evaluations)

    @classmethod
    def from_file(cls, file: ModelFile) -> RulesModel:
        own = RuleOptions(file.parameters["rule_cost"], file.parameters["max_rules"])
        options = options_from_file(file, *own.parameters)
        require(options.costs is None and not options.windowing, "it has a tree's settings")
        rules, notices = rules_from_file(file), notices_from_file(file)
        return cls(file.schema, file.target, options, own, rules, notices=notices)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self.ruleset._asdict()

    @cached_property
    def _classifier(self) -> Matcher:
        from c45.models.matcher import Matcher

        return Matcher.of(self.ruleset)

    @cached_property
    def _named(self) -> list[Rule]:
        return named_rules(self.ruleset, self.schema, self.target)

    @cached_property
    def _reasons(self) -> list[str]:
        shares = class_shares(self.ruleset)[np.arange(len(self._named)), self.ruleset.label]
        return [
            f"{printable(rule.label)} ({percent(share, 1)}): "
            + (f"rule {rule.number}, {rule.premise}" if rule.number else "no rule applies")
            for rule, share in zip(self._named, shares, strict=True)
        ]

    def _places(self, X: Any) -> NDArray[np.int32]:
        table = self.encode(X)
        return self._classifier.places(table.columns, table.n_rows)
