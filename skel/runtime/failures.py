"""Errors, and how they say where they happened."""

from __future__ import annotations

import reprlib
from dataclasses import dataclass
from typing import Any


class ClusterError(RuntimeError):
    """A cluster cannot be started, reached or used."""


class WorkerDied(ClusterError):
    """An item kills each worker that it runs on."""

    position: int | None = None  # of the item in its task, if known


class RemoteError(Exception):
    """Stands in for a worker's exception whose class cannot reach the caller."""


@dataclass(frozen=True)
class Failure:
    """An item that raised, as `farm(..., on_error=)` reports it."""

    stage: str
    item: Any
    error: BaseException


class Raised:
    """Takes the place of an item's result, so that the error keeps the item's place in line."""

    __slots__ = ("error",)

    def __init__(self, error: BaseException) -> None:
        self.error = error


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120
_brief.maxlevel = 3


def brief(item: Any) -> str:
    try:
        return _brief.repr(item)
    except Exception:  # a failing repr must not hide the error that is being reported
        return f"<{type(item).__name__}>"


def blame(error: BaseException, stage: str, item: Any) -> None:
    """Note the stage and the item on an error."""
    note = f"in stage {stage!r}, on item {brief(item)}"
    if note not in getattr(error, "__notes__", ()):
        # Not add_note, which an exception that is a frozen dataclass refuses.
        vars(error).setdefault("__notes__", []).append(note)


def stray_again(stage: str) -> TypeError:
    return TypeError(f"stage {stage!r} gave Again, but it is not in a loop")
