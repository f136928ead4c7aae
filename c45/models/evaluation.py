"""How a model did on some labelled rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skel.tables import Level
from skel.tables.problems import counted, quoted

TRAINING, TEST = "training", "test"


@dataclass(frozen=True)
class Evaluation:
    sample: str  # TRAINING or TEST
    source: str  # such as a file's name
    confusion: NDArray[Any]  # by actual and predicted class
    unseen_levels: dict[str, dict[Level, int]] = field(default_factory=dict)
    unseen_classes: dict[Level, int] = field(default_factory=dict)
    basis: str = ""  # follows the word "errors", if they were not counted by classifying rows

    @classmethod
    def of_counts(cls, labels: NDArray[Any], counts: NDArray[Any], holder: str) -> Evaluation:
        """From the class and the training counts of each leaf or rule."""
        by_label = np.zeros((counts.shape[1], counts.shape[1]))
        np.add.at(by_label, labels, counts)
        source = f"the cases as each {holder} holds them"
        return cls(TRAINING, source, by_label.T, basis=f" by {holder}")

    @property
    def n_rows(self) -> Any:
        return self.confusion.sum().item() + sum(self.unseen_classes.values())

    @property
    def n_errors(self) -> Any:
        return max(round(self.n_rows - self.confusion.trace().item(), 6), 0)

    def level_notices(self) -> list[str]:
        return [
            f"column {name!r} has levels in {self.source} that training did not, taken as unknown "
            f"in {_rows_of(rows)}"
            for name, rows in self.unseen_levels.items()
        ]

    def class_notices(self) -> list[str]:
        words = f"there are classes in {self.source} that training did not have, counted as errors"
        return [f"{words} in {_rows_of(self.unseen_classes)}"] if self.unseen_classes else []


def _rows_of(unseen: dict[Level, int]) -> str:
    return f"{counted(sum(unseen.values()), 'row')}: {quoted(list(unseen))}"
