"""Plots of a fit's history and of a path. They need the `plot` extra."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from lasso.fitting.paths import Path
    from lasso.history import History

_MOST_LINES = 300


def plot_history(history: History, axes: Any, label: str | None) -> Any:
    if not history:
        raise ValueError("there is no history to plot: a model file does not keep it")
    if axes is None:
        axes = _pyplot().subplots(1, 2, figsize=(9, 3.5), layout="constrained")[1]
    _, seconds, objectives, gaps = np.array(history).T
    axes[0].plot(seconds, objectives, ".-", label=label)
    axes[0].set(xlabel="seconds", ylabel="objective")
    axes[1].semilogy(seconds, np.maximum(gaps, 1e-16), ".-", label=label)
    axes[1].set(xlabel="seconds", ylabel="relative duality gap")
    if label is not None:
        axes[1].legend()
    return axes


def plot_path(path: Path, ax: Any, labels: int) -> Any:
    if ax is None:
        ax = _pyplot().subplots(figsize=(8, 4.5), layout="constrained")[1]
    terms, names = path.order_of_entry()[0][:_MOST_LINES], path.names
    ax.axhline(0, color="black", linewidth=0.5)
    ax.plot(path.alphas, path.table[:, terms[labels:]], color="0.8", linewidth=0.7)
    lines = ax.plot(path.alphas, path.table[:, terms[:labels]])
    if lines:
        legend = ax.legend(lines, [names[j] for j in terms[:labels]], loc=(1.02, 0))
        for text in legend.get_texts():
            text.set_parse_math(False)  # a dollar sign in a name is no formula
    ax.set(xscale="log", xlabel="alpha", ylabel="coefficient")
    ax.xaxis.set_inverted(True)
    return ax


def _pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install 'skelmine[plot]'") from error
    return pyplot
