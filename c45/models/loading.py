"""Open a model file of any of this package's kinds."""

from __future__ import annotations

from os import PathLike

from c45.models.base import Model
from c45.models.boosted import BoostedModel
from c45.models.rules import RulesModel
from c45.models.tree import TreeModel
from skel.mining.model_file import read_model

_KINDS: tuple[type[Model], ...] = TreeModel, BoostedModel, RulesModel


def load_model(path: str | PathLike[str]) -> Model:
    return read_model(path, {kind.KIND: kind.from_file for kind in _KINDS})
