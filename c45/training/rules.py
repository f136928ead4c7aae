"""From encoded cases to a rule set's model."""

from __future__ import annotations

from contextlib import nullcontext

import numpy as np

import skel
from c45.learn import learn, quietly
from c45.models.rules import RulesModel
from c45.options import Options, RuleOptions
from c45.program.grain import is_tiny
from c45.rules.learn import learn_rules
from c45.training.cases import AnyCases
from c45.training.notices import find_notices
from c45.training.weighting import resolved
from skel.mining.terminal import Progress


def train_rules(
    cases: AnyCases, options: Options, own: RuleOptions, progress: Progress = quietly
) -> RulesModel:
    cases, options = cases.gathered(), resolved(options, cases.target)
    attributes = cases.testable()
    problem = cases.problem(attributes, options)
    tree = learn(*problem, options, progress).final
    with skel.serial() if is_tiny(len(cases.labels), len(attributes), options) else nullcontext():
        rules = learn_rules(tree, problem, options.confidence, own, progress)
    rules = rules._replace(attribute=np.array(attributes, np.int32)[rules.attribute])
    notices = find_notices(cases.table)
    return RulesModel(cases.table.schema, cases.target, options, own, rules, notices=notices)
