"""What a model says of training columns that deserve a second look."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from skel.mining.model_file import ModelFile, require
from skel.tables.problems import quoted

_WORDS = {
    "id": "{} looks like an ID, which says nothing of new rows; consider leaving it out",
    "constant": "{} is constant, and cannot be tested",
    "empty": "{} is empty, and cannot be tested",
}


class Notice(NamedTuple):
    """A training column that deserves a second look. `kind` is "id", "constant" or "empty"."""

    column: str
    kind: str

    def __str__(self) -> str:
        return sentences([self])[0]


def sentences(notices: Iterable[Notice]) -> list[str]:
    """Word notices, a sentence for each kind."""
    names: dict[str, list[str]] = {}
    for column, kind in notices:
        names.setdefault(kind, []).append(column)
    return [
        _WORDS[kind].format(f"{'each of the columns' if own[1:] else 'column'} {quoted(own, 10)}")
        for kind, own in names.items()
    ]


def notices_to_file(notices: Iterable[Notice]) -> dict[str, Any]:
    return {"notices": [notice._asdict() for notice in notices]}


def notices_from_file(file: ModelFile) -> tuple[Notice, ...]:
    """A kind that a later release adds is passed over."""
    notices = [Notice(entry["column"], entry["kind"]) for entry in file.details.get("notices", ())]
    names = {column.name for column in file.schema}
    require(all(notice.column in names for notice in notices), "a notice has no such column")
    return tuple(notice for notice in notices if notice.kind in _WORDS)
