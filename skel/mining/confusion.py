"""A confusion matrix for people."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skel.mining.metrics import precision_and_recall
from skel.mining.terminal import Page, percent
from skel.tables import Level

_MOST_CLASSES = 26  # each column can then be a letter
_ROOM_FOR_NAMES = 50


def print_confusion(page: Page, confusion: NDArray[Any], classes: Sequence[Level]) -> None:
    """Print counts by actual and predicted class, with each class's recall and precision."""
    precision, recall = (
        ["" if np.isnan(share) else percent(share, 1) for share in shares]
        for shares in precision_and_recall(confusion)
    )
    if len(classes) > _MOST_CLASSES:
        totals = confusion.sum(axis=1)
        common = np.argsort(-totals, kind="stable")[:_MOST_CLASSES]
        rows = [[classes[k], f"{totals[k]:,.0f}", recall[k], precision[k]] for k in common]
        page.table(["class", "rows", "recall", "precision"], rows, "lrrr")
        page.remark(f"The commonest of {len(classes):,} classes; --json has the whole matrix.")
        return
    names = tops = [str(name) for name in classes]
    if sum(len(name) + 3 for name in names) > _ROOM_FOR_NAMES:
        tops = [f"({chr(ord('a') + code)})" for code in range(len(names))]
        names = [f"{letter} {name}" for letter, name in zip(tops, names, strict=True)]
    rows = [
        [name, *(f"{count:,.0f}" if count else "." for count in counts), recall[k], precision[k]]
        for k, (name, counts) in enumerate(zip(names, confusion, strict=True))
    ]
    header = ["actual \\ predicted", *tops, "recall", "precision"]
    page.table(header, rows, "l" + "r" * (len(header) - 1), gap=3 if len(names) < 8 else 1)
