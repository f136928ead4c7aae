"""The part of the report that says how a model did on some labelled rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.models.evaluation import Evaluation
from c45.views.looks import weight_text
from c45.views.webpage.markup import class_name, remark, table, text
from skel.mining.metrics import precision_and_recall
from skel.mining.terminal import percent
from skel.tables import Level

_MOST_CLASSES = 30  # beyond which the matrix gives way to each class's totals
_ROOM_FOR_NAMES = 80


def error_rate(evaluation: Evaluation) -> str:
    return percent(evaluation.n_errors, evaluation.n_rows or 1)


def evaluation_html(evaluation: Evaluation, classes: Sequence[Level]) -> str:
    wrong = f"{weight_text(evaluation.n_errors)} wrong of {weight_text(evaluation.n_rows)}"
    title = f"{evaluation.sample.capitalize()}: {error_rate(evaluation)} errors{evaluation.basis}"
    return (
        f'<div class="sample"><h3>{text(title)}</h3>'
        + remark(text(f"{wrong}, in {evaluation.source}"))
        + _matrix(evaluation.confusion, classes)
        + "</div>"
    )


def _matrix(confusion: NDArray[Any], classes: Sequence[Level]) -> str:
    """A row for each actual class. Numbers head the columns if names would not fit."""
    predicted = range(len(classes) if len(classes) <= _MOST_CLASSES else 0)
    numbered = sum(len(str(classes[k])) + 3 for k in predicted) > _ROOM_FOR_NAMES
    tops = [f"({k + 1})" if numbered else text(classes[k]) for k in predicted]
    header = ["Actual ╲ predicted" if predicted else "Class", *tops, "Cases", "Recall", "Precision"]
    precision, recall = precision_and_recall(confusion)
    rows = [
        [
            class_name(classes, actual) + (f" <small>({actual + 1})</small>" if numbered else ""),
            *(_cell(counts[k], counts.sum(), k == actual) for k in predicted),
            text(weight_text(counts.sum())),
            _rate(recall[actual]),
            _rate(precision[actual]),
        ]
        for actual, counts in enumerate(confusion)
    ]
    return table(header, rows, "matrix")


def _rate(share: float) -> str:
    return "" if np.isnan(share) else text(percent(share, 1))


def _cell(count: float, total: float, right: bool) -> str:
    if not count:
        return "·"
    paint = f"rgb({'0 158 115' if right else '213 94 0'} / {0.06 + 0.3 * count / total:.2f})"
    return f'<span class="cell" style="background:{paint}">{text(weight_text(count))}</span>'
