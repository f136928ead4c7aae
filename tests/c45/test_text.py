import re

import pandas as pd

from c45 import C45Classifier
from c45.views.text import tree_lines

X = pd.DataFrame(
    {
        "kind": pd.Categorical(list("a" * 12 + "b" * 9 + "c" * 9), list("abcd")),
        "size": [1.5] * 6 + [2] * 6 + [1.5, 2, 2] * 6,
    }
)
Y = ["no"] * 6 + ["yes"] * 6 + ["no"] * 17 + ["yes"]


def test_leaves_come_before_subtrees():
    assert C45Classifier(prune=False, criterion="gain").fit(X, Y).to_text().splitlines() == [
        "kind = b: no (9.0)",
        "kind = c: no (9.0/1.0)",
        "kind = d: no (0.0)",
        "kind = a:",
        "|   size <= 1.5 : no (6.0)",
        "|   size > 1.5 : yes (6.0)",
    ]


def test_groups_and_a_lone_leaf():
    grouped = C45Classifier(prune=False, subsets=True, criterion="gain").fit(X, Y)
    assert "kind in {b,c}: no (12.0/1.0)\n" in grouped.to_text()
    assert C45Classifier(min_cases=20, prune=False).fit(X, Y).to_text() == "no (30.0/7.0)\n"


def test_control_codes_stay_text():
    model = C45Classifier(prune=False).fit(pd.DataFrame({"a\nb": list("xx\a\a")}), list("\r\ryy"))
    assert model.to_text() == "a\\nb = \\x07: y (2.0)\na\\nb = x: \\r (2.0)\n"


def test_moved_and_folded_subtrees_account_for_every_node(adult):
    model = C45Classifier().fit(*adult[:2]).model_
    text = model.to_text()
    assert len(re.findall(r" (=|<=|>) .*:", text)) == model.n_nodes - 1
    moved, shown = re.findall(r": \[S(\d+)]", text), re.findall(r"Subtree \[S(\d+)]", text)
    assert moved == shown != []
    lines = list(tree_lines(model, width=1000, most_lines=30))
    folded = sum(map(int, re.findall(r"\[\+(\d+) nodes]", "\n".join(lines))))
    assert len(lines) in (29, 30)
    assert 1 + len(lines) + folded == model.n_nodes
