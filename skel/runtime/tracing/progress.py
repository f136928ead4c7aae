"""Progress bars on standard error."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sized
from typing import Any

from rich import progress
from rich.console import Console

from skel.runtime.dispatch import Dispatcher
from skel.runtime.planning import plan
from skel.runtime.tracing.records import Record
from skel.skeletons.program import Loop, Stage, Template


def with_bars(
    results: Generator[Any, None, None],
    program: Stage,
    items: Iterable[Any],
    dispatcher: Dispatcher,
) -> Generator[Any, None, None]:
    """Pass results on, showing a count for each stage and a bar for the whole."""
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    one_each = isinstance(program, Template) or not any(isinstance(s, Loop) for s in plan(program))
    whole = bars.add_task(
        "results", total=len(items) if one_each and isinstance(items, Sized) else None
    )
    rows: dict[str, progress.TaskID] = {}

    def count(record: Record) -> None:
        if record.stage not in rows:
            rows[record.stage] = bars.add_task(f"  {record.stage}", total=None)
        bars.advance(rows[record.stage], record.items)

    dispatcher.observers += (count,)
    with bars:
        try:
            for result in results:
                bars.advance(whole)
                yield result
                del result
        finally:
            results.close()
        for row in bars.tasks:
            bars.update(row.id, total=row.completed)
