"""How a model did on some labelled rows, and the part of the report that says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.training.notices import unseen_sentences
from c45.views.pictures.cards import weight_text
from c45.views.webpage.markup import class_name, remark, table, text
from skel.mining.metrics import confusion_matrix, precision_and_recall
from skel.mining.terminal import percent
from skel.tables import Level, encode_classes_as
from skel.tables.problems import counted, quoted

if TYPE_CHECKING:
    from c45.tree import Tree

_MOST_CLASSES = 30  # beyond which the matrix gives way to each class's totals
_ROOM_FOR_NAMES = 80


@dataclass(frozen=True)
class Evaluation:
    name: str  # such as "Test"
    source: str
    n_rows: float
    confusion: NDArray[Any]
    unseen_levels: dict[str, dict[Level, int]] = field(default_factory=dict)
    unseen_classes: dict[Level, int] = field(default_factory=dict)
    basis: str = ""  # follows the word "errors", if they were not counted by classifying rows

    @classmethod
    def of_rows(cls, model: Any, X: Any, y: Any) -> Evaluation:
        rows = model.encode(X)
        labels, unseen = encode_classes_as(y, rows.n_rows, model.target)
        confusion = confusion_matrix(labels, model.classify(rows), len(model.target.levels))
        return cls("Test", "the given rows", rows.n_rows, confusion, rows.unseen, unseen)

    @classmethod
    def of_counts(cls, labels: NDArray[Any], counts: NDArray[Any], holder: str) -> Evaluation:
        """From the class and the training counts of each leaf or rule."""
        by_label = np.zeros((counts.shape[1], counts.shape[1]))
        np.add.at(by_label, labels, counts)
        source = f"the cases as each {holder} holds them"
        return cls("Training", source, counts.sum(), by_label.T, basis=f" by {holder}")

    @classmethod
    def of_leaves(cls, tree: Tree) -> Evaluation:
        leaves = tree.n_branches == 0
        return cls.of_counts(tree.label[leaves], tree.counts[leaves], "leaf")

    @property
    def n_errors(self) -> float:
        return max(round(float(self.n_rows - self.confusion.trace()), 6), 0)

    @property
    def error_rate(self) -> str:
        return percent(self.n_errors, self.n_rows or 1)

    def notices(self) -> list[str]:
        found = unseen_sentences(self.source, self.unseen_levels)
        if unseen := self.unseen_classes:
            found.append(
                f"there are classes in {self.source} that training did not have, counted as "
                f"errors in {counted(sum(unseen.values()), 'row')}: {quoted(list(unseen))}"
            )
        return found

    def html(self, classes: Sequence[Level]) -> str:
        shown = range(len(classes) if len(classes) <= _MOST_CLASSES else 0)
        precision, recall = precision_and_recall(self.confusion)
        numbered = sum(len(str(classes[k])) + 3 for k in shown) > _ROOM_FOR_NAMES
        tops = [f"({k + 1})" if numbered else text(classes[k]) for k in shown]
        header = ["Actual ╲ predicted" if shown else "Class", *tops]
        rows = [
            [
                class_name(classes, actual) + f" <small>({actual + 1})</small>" * numbered,
                *(_cell(counts[k], counts.sum(), k == actual) for k in shown),
                text(weight_text(counts.sum())),
                *(
                    "" if np.isnan(s[actual]) else text(percent(s[actual], 1))
                    for s in (recall, precision)
                ),
            ]
            for actual, counts in enumerate(self.confusion)
        ]
        wrong = f"{weight_text(self.n_errors)} wrong of {weight_text(self.n_rows)}"
        return (
            f'<div class="sample"><h3>{self.name}: {text(self.error_rate)} errors{self.basis}</h3>'
            + remark(text(f"{wrong}, in {self.source}"))
            + table([*header, "Cases", "Recall", "Precision"], rows, "matrix")
            + "</div>"
        )


def _cell(count: float, total: float, right: bool) -> str:
    if not count:
        return "·"
    paint = f"rgb({'0 158 115' if right else '213 94 0'} / {0.06 + 0.3 * count / total:.2f})"
    return f'<span class="cell" style="background:{paint}">{text(weight_text(count))}</span>'
