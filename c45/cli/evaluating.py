"""Evaluate models on labelled rows: in memory, on the workers, or still in their files."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45.models.base import Model
from c45.models.evaluation import TEST, TRAINING, Evaluation
from c45.training.cases import AnyCases, Cases
from skel.mining import commands
from skel.tables import Column, Level, Schema, Table, encode_classes_as, open_table
from skel.tables.frames import Frame
from skel.tables.partitioned.parts import Block
from skel.tables.partitioned.streaming import TableStream, add_counts
from skel.tables.problems import require_columns, warn


def on_training(file: str, cases: AnyCases, models: Sequence[Model]) -> list[Evaluation]:
    if isinstance(cases, Cases):
        confusions = _confusions(cases.table, cases.labels, models)
    else:
        confusions = cases.table.sum(_on_block, models)
    return [Evaluation(TRAINING, file, confusion) for confusion in confusions]


class HeldOut:
    """A test file, which is read a piece at a time. One that does not suit is refused at once."""

    def __init__(
        self, path: Path, args: argparse.Namespace, schema: Schema, target: Column
    ) -> None:
        files = open_table(path, **commands.table_options(args, scoring=True))
        self._name, self._work = str(path), functools.partial(_on_frame, target)
        self._stream = TableStream(files, schema, (target,))
        self._stream.check(functools.partial(self._work, []))

    def evaluate(self, models: Sequence[Model]) -> list[Evaluation]:
        """Also warn of whatever training did not have."""
        confusions: Any = 0
        classes: dict[Level, int] = {}
        for own, unseen in self._stream.map(functools.partial(self._work, models)):
            confusions = confusions + own
            add_counts(classes, unseen)
        found = [
            Evaluation(TEST, self._name, own, self._stream.unseen, classes) for own in confusions
        ]
        for sentence in found[0].class_notices():
            warn(sentence)
        return found


def _on_frame(
    target: Column, models: Sequence[Model], frame: Frame, table: Table
) -> tuple[NDArray[Any], dict[Level, int]]:
    require_columns([target.name], frame.names)
    labels, unseen = encode_classes_as(frame.only(target.name), table.n_rows, target)
    return _confusions(table, labels, models), unseen


def _on_block(block: Block, models: Sequence[Model]) -> NDArray[Any]:
    table = Table(models[0].schema, block.columns, len(block.target), {})
    return _confusions(table, block.target, models)


def _confusions(table: Table, labels: NDArray[Any], models: Sequence[Model]) -> NDArray[Any]:
    return np.array([model.confusion(table, labels) for model in models])
