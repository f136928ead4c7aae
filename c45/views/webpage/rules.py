"""The report on a rule set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from c45.models.evaluation import Evaluation
from c45.views.looks import weight_text
from c45.views.webpage.folding import condition_html
from c45.views.webpage.markup import class_bar, class_name, remark, section, table, text
from c45.views.webpage.page import page, with_training
from skel.mining.terminal import percent

if TYPE_CHECKING:
    from c45.models.rules import RulesModel


def rules_page(model: RulesModel, evaluations: Sequence[Evaluation]) -> str:
    classes, labels, counts = model.target.levels, model.ruleset.label, model.ruleset.counts
    rows = [
        [
            str(rule.number or ""),
            "<br>and ".join(map(condition_html, rule.conditions)) or "<b>Otherwise</b>",
            class_name(classes, label),
            class_bar(classes, decided.tolist()),
            text(weight_text(rule.decided)),
            text(percent(rule.coverage, 1)),
            text(percent(rule.confidence, 1)),
        ]
        for rule, label, decided in zip([*model.rules, model.default], labels, counts, strict=True)
    ]
    header = ["Rule", "If", "Then", "Class shares", "Decides", "Coverage", "Confidence"]
    note = remark(
        "The first rule that a row meets decides it. Class shares are of the training cases that "
        "a rule decides; coverage and confidence count all that meet it."
    )
    sections = [section("model", "Rules", table(header, rows, "rules"), note)]
    training = Evaluation.of_counts(labels, counts, "rule")
    return page(model, "Rules", sections, with_training(evaluations, training))
