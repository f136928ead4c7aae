"""Labelled rows on which trees are judged: in memory, on the workers, or still in their files."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c45.models.base import Predictor
from c45.training.cases import Cases
from skel.mining.metrics import confusion_matrix
from skel.tables import Column, Level, Schema, Table, encode_classes_as
from skel.tables.frames import Frame
from skel.tables.partitioned.files import TableFiles
from skel.tables.partitioned.parts import Block
from skel.tables.partitioned.streaming import TableStream, add_counts
from skel.tables.problems import counted, quoted, require_columns, warn

if TYPE_CHECKING:
    from c45.training.parts import SpreadCases


@dataclass(frozen=True)
class Tally:
    """How some models did on some rows."""

    n_rows: int
    confusions: NDArray[Any]  # by model, actual class and predicted class
    unseen_classes: dict[Level, int]

    def __add__(self, other: Tally) -> Tally:
        unseen = dict(self.unseen_classes)
        add_counts(unseen, other.unseen_classes)
        return Tally(self.n_rows + other.n_rows, self.confusions + other.confusions, unseen)


def tally_training(cases: Cases | SpreadCases, models: Sequence[Predictor]) -> Tally:
    if isinstance(cases, Cases):
        return _tally(cases.table, cases.labels, models, {})
    total: Tally = cases.table.sum(_tally_block, models)
    return total


class HeldOut:
    """A test file, which is read a piece at a time."""

    def __init__(self, files: TableFiles, schema: Schema, target: Column) -> None:
        self.name, self._target = str(files.path), target
        self._stream = TableStream(files, schema, (target,))
        self._stream.check(self._work([]))

    @property
    def unseen_levels(self) -> dict[str, dict[Level, int]]:
        return self._stream.unseen

    def tally(self, models: Sequence[Predictor]) -> Tally:
        """Judge the models, and warn of whatever training did not have."""
        total: Tally = functools.reduce(operator.add, self._stream.map(self._work(models)))
        if unseen := total.unseen_classes:
            warn(
                f"{self.name} has classes that training did not, counted as errors in "
                f"{counted(sum(unseen.values()), 'row')}: {quoted(list(unseen))}"
            )
        return total

    def _work(self, models: Sequence[Predictor]) -> Callable[[Frame, Table], Tally]:
        return functools.partial(_tally_frame, target=self._target, models=models)


def _tally_frame(frame: Frame, table: Table, target: Column, models: Sequence[Predictor]) -> Tally:
    require_columns([target.name], frame.names)
    labels, unseen = encode_classes_as(frame.only(target.name), table.n_rows, target)
    return _tally(table, labels, models, unseen)


def _tally_block(block: Block, models: Sequence[Predictor]) -> Tally:
    table = Table(models[0].schema, block.columns, len(block.target), {})
    return _tally(table, block.target, models, {})


def _tally(
    table: Table, labels: NDArray[Any], models: Sequence[Predictor], unseen: dict[Level, int]
) -> Tally:
    confusions = [
        confusion_matrix(labels, model.classify(table), len(model.target.levels))
        for model in models
    ]
    return Tally(table.n_rows, np.array(confusions), unseen)
