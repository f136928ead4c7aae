"""The record of a solver's way to its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Check(NamedTuple):
    """One measurement of the duality gap."""

    iteration: int
    seconds: float
    objective: float
    gap: float  # as a share of the objective at w = 0


class History(list[Check]):
    """The checks made during a fit, in order."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each check."""
        import pandas as pd

        return pd.DataFrame(self, columns=Check._fields)

    def plot(self, axes: Any = None, *, label: str | None = None) -> Any:
        """Draw objective and gap against time, and return that pair of matplotlib axes.

        Pass the pair back as `axes` to add another fit.
        """
        from lasso.plots import plot_history

        return plot_history(self, axes, label)
