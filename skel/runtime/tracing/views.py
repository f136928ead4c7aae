"""A trace as a Chrome trace file and as plots."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def save_chrome(tasks: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    lanes = {worker: lane for lane, worker in enumerate(sorted(set(tasks["worker"])))}
    events: list[dict[str, Any]] = [
        {"name": "thread_name", "ph": "M", "pid": 0, "tid": lane, "args": {"name": worker}}
        for worker, lane in lanes.items()
    ]
    events += [
        {
            "name": task["stage"],
            "ph": "X",
            "pid": 0,
            "tid": lanes[task["worker"]],
            "ts": task["start"] * 1e6,
            "dur": task["compute"] * 1e6,
            "args": {name: task[name] for name in ("items", "transfer", "bytes")},
        }
        for task in tasks.to_dict("records")
    ]
    Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")


def plot(tasks: pd.DataFrame) -> Figure:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install 'skelmine[plot]'") from error
    if tasks.empty:
        raise ValueError("the trace is empty: run a program inside `with skel.trace()`")
    figure, (timeline, costs) = pyplot.subplots(
        1, 2, figsize=(12, 4), width_ratios=(2, 1), layout="constrained"
    )
    colours = {stage: f"C{number}" for number, stage in enumerate(tasks["stage"].unique())}
    _draw_timeline(timeline, tasks, colours)
    _draw_costs(costs, tasks, colours)
    return figure


def _draw_timeline(axes: Axes, tasks: pd.DataFrame, colours: dict[str, str]) -> None:
    from matplotlib.patches import Patch

    workers = sorted(set(tasks["worker"]))
    for lane, worker in enumerate(workers):
        own = tasks[tasks["worker"] == worker]
        spans = list(zip(own["start"], own["compute"], strict=True))
        faces = own["stage"].map(colours).tolist()
        axes.broken_barh(
            spans, (lane - 0.4, 0.8), facecolors=faces, edgecolor="white", linewidth=0.2
        )
    axes.set_yticks(range(len(workers)), workers)
    axes.invert_yaxis()
    axes.set(xlabel="seconds", title="Timeline by worker")
    patches = [Patch(color=colour) for colour in colours.values()]
    names = [stage.replace("$", r"\$") for stage in colours]
    axes.legend(patches, names, loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4)


def _draw_costs(axes: Axes, tasks: pd.DataFrame, colours: dict[str, str]) -> None:
    moved = tasks[tasks["bytes"] > 0]
    shown, size = (moved, "bytes") if len(moved) else (tasks, "items")
    colour = shown["stage"].map(colours).tolist()
    axes.scatter(shown[size], shown["compute"], c=colour, s=14, label="compute")
    if len(moved):
        axes.scatter(shown[size], shown["transfer"], c=colour, s=14, marker="x", label="transfer")
    axes.set(xscale="log", yscale="log", ylabel="seconds", title="Cost by task size")
    axes.set_xlabel("bytes moved" if len(moved) else "items")
    axes.legend()
