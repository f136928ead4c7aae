"""The results as Markdown tables, worst row first."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Iterable
from pathlib import Path

from benchmarks import ROOT
from benchmarks.race import Growth, Outcome, Row

PAGE = ROOT / "docs" / "performance.md"
MOST_TIME, MOST_MEMORY = 15, 11  # that ten times the size should take

Results = list[tuple[Row, Outcome | Growth]]


def table(results: Results) -> str:
    return (_growths if isinstance(results[0][1], Growth) else _races)(results)


def publish(tables: dict[str, str], page: Path = PAGE) -> None:
    """Put each table between its `<!-- NAME -->` and the next `<!-- end -->`."""
    text = page.read_text(encoding="utf-8")
    for name, body in tables.items():
        place = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if place is None:
            raise SystemExit(f"{page} has no place for the table {name}")
        text = f"{text[: place.start(1)]}{body}\n{text[place.end(1) :]}"
    page.write_text(text, encoding="utf-8")


def duration(seconds: float) -> str:
    for unit, name in ((1, "s"), (1e-3, "ms")):
        if seconds >= unit:
            return f"{_figure(seconds / unit, 3)} {name}"
    return f"{_figure(seconds * 1e6, 3)} µs"


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _figure(value: float, digits: int = 2) -> str:
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(value)))}f}"


def _marked(value: float, short: bool) -> str:
    return f"**{_figure(value)}**" if short else _figure(value)


def _markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join([line(*header), "|---" * len(header) + "|", *(line(*row) for row in rows)])


def _races(results: Results) -> str:
    def cells(row: Row, outcome: Outcome) -> list[str]:
        work = f"{row.work} ({outcome.note})" if outcome.note else row.work
        ours = [work, row.interface, duration(outcome.seconds)]
        if (peer := outcome.best_peer) is None:
            return [*ours, "none", "", ""]
        ratio = _marked(outcome.ratio, outcome.ratio < 1)
        return [*ours, peer, duration(outcome.peers[peer]), ratio]

    ranked = sorted(results, key=lambda result: result[1].ratio or math.inf)
    header = ["Work", "Through", "skelmine", "Fastest peer", "Its time", "Ratio"]
    rows = [cells(*result) for result in ranked]
    if len(ratios := [outcome.ratio for _, outcome in ranked if outcome.peers]) > 1:
        rows.append(["*Geometric mean*", *[""] * 4, _figure(statistics.geometric_mean(ratios))])
    return _markdown(header, rows)


def _growths(results: Results) -> str:
    def factor(pair: list[float]) -> float:
        return pair[1] / pair[0]

    def cells(row: Row, growth: Growth) -> list[str]:
        time, memory = factor(growth.seconds), factor(growth.peak_bytes)
        return [
            row.work,
            *map(duration, growth.seconds),
            _marked(time, time > MOST_TIME),
            *(_figure(size / 1e6) for size in growth.peak_bytes),
            _marked(memory, memory > MOST_MEMORY),
        ]

    ranked = sorted(results, key=lambda result: -factor(result[1].seconds))
    header = [
        "Work, and its first size",
        "Time",
        "Ten times",
        "Factor",
        "MB",
        "Ten times",
        "Factor",
    ]
    return _markdown(header, (cells(*result) for result in ranked))
