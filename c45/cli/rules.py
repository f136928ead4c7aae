"""`c45 rules`, and its report."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from c45.cli.actions import checked_files, options_of, read_cases, read_test, save
from c45.cli.report import print_notices
from c45.cli.samples import HeldOut, tally_training
from c45.cli.show import write_report
from c45.models.rules import RulesModel
from c45.rules.options import RuleOptions
from c45.training.cases import Cases
from c45.training.rules import train_rules
from c45.views.rule import Rule, rule_lines
from skel.mining import commands
from skel.mining.confusion import print_confusion
from skel.mining.output import json_text
from skel.mining.terminal import Page, percent, printable, progress_bar
from skel.tables.problems import counted

Summary = dict[str, Any]

_TERMINAL_LINES = 60


def rules(args: argparse.Namespace) -> None:
    data, test_file = checked_files(args)
    own = RuleOptions(args.rule_cost, args.max_rules)
    with commands.runtime(args), progress_bar() as progress:
        progress("reading", 0)
        cases = read_cases(data, args).gathered()
        test = read_test(test_file, cases, args) if test_file else None
        model = train_rules(cases, options_of(args), own, progress)
        save(model, args)
        progress("evaluating", 1)
        summary = _summarise(str(data), cases, model, test)
    if args.report:
        write_report(args.report, model, summary, lambda sample: summary[sample]["confusion"])
    if args.output:
        summary["model_file"] = str(args.output)
    if args.json:
        print(json_text(summary | model.to_dict()))
    else:
        _print_report(summary, model, args.lines)


def _summarise(file: str, cases: Cases, model: RulesModel, test: HeldOut | None) -> Summary:
    summary: Summary = {
        "parameters": model.parameters,
        "target": model.target.name,
        "classes": list(model.target.levels),
        "notices": [notice._asdict() for notice in model.notices],
    }
    samples = [("train", file, tally_training(cases, [model]))]
    samples += [] if test is None else [("test", test.name, test.tally([model]))]
    for sample, name, tally in samples:
        (confusion,) = tally.confusions
        errors = tally.n_rows - int(confusion.trace())
        summary[sample] = {"file": name, "rows": tally.n_rows, "errors": errors}
        summary[sample]["confusion"] = confusion.tolist()
    if test is not None:
        summary["test"]["unseen_levels"] = test.unseen_levels
        summary["test"]["unseen_classes"] = tally.unseen_classes
    return summary


def _print_report(summary: Summary, model: RulesModel, lines: int | None) -> None:
    """Print from the rules to the errors, so that the result is what stays on the screen."""
    page, train = Page(), summary["train"]
    page.heading(
        f"Rules for {printable(summary['target'])}",
        f"from {counted(train['rows'], 'row')} of {printable(train['file'])}",
    )
    shown = _widest(model.rules, _TERMINAL_LINES if lines is None and page.is_terminal else lines)
    page.lines([*rule_lines([*shown, model.default], page.style), ""])
    page.remark("The first rule that a row meets decides it. An unknown value meets no condition.")
    if n_hidden := len(model.rules) - len(shown):
        page.remark(f"Not shown: {n_hidden:,} that decide fewer cases; --lines 0 prints them all.")

    print_notices(page, summary)
    samples = [sample for sample in ("train", "test") if sample in summary]
    row = [f"{len(model.rules):,}", f"{len(model.ruleset.attribute):,}"]
    for facts in map(summary.__getitem__, samples):
        row.append(f"{facts['errors']:,} {percent(facts['errors'], facts['rows']):>6}")
    header = ["rules", "conditions", "training errors", "test errors"][: len(row)]
    page.heading("Size and errors")
    page.table(header, [row], "r" * len(row), bold_row=0)

    last = summary[samples[-1]]
    page.heading("Confusion matrix", f"{counted(last['rows'], 'row')} of {printable(last['file'])}")
    print_confusion(page, np.array(last["confusion"]), summary["classes"])
    if "model_file" in summary:
        page.lines(["", f"Saved the model as {printable(summary['model_file'])}"], indent=0)
    page.lines([""])


def _widest(rules: list[Rule], most_lines: int | None) -> list[Rule]:
    """The rules that decide the most cases, as many as fit, in their own order."""
    if not most_lines:
        return rules
    widest = sorted(rules, key=lambda rule: -rule.decided)
    ends = np.cumsum([len(rule.conditions) + 3 for rule in widest])
    return sorted(widest[: np.count_nonzero(ends <= most_lines)], key=lambda rule: rule.number)
