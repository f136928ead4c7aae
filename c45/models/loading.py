"""Open a model file of any of this package's kinds."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import Any

from c45.models import boosted, rules, tree
from skel.mining.model_file import ModelFile, read_model

_BUILDERS: dict[str, Callable[[ModelFile], Any]] = {
    tree.KIND: tree.TreeModel.from_file,
    boosted.KIND: boosted.BoostedModel.from_file,
    rules.KIND: rules.RulesModel.from_file,
}


def load_model(path: str | PathLike[str]) -> Any:
    return read_model(path, _BUILDERS)
