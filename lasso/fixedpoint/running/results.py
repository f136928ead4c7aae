"""What `solve` gives."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from lasso.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


class NotConverged(UserWarning):
    """`solve` stopped before it reached its tolerance."""


class Check(NamedTuple):
    """One measurement, made while no agent was running."""

    sweeps: int
    seconds: float
    residual: float  # |x - Tx| as a share of what it is at zero
    objective: float | None
    step: float  # the share of the operator's own step that was taken on the way here
    delay: float  # the mean number of updates that an update did not see


class History(list[Check]):
    """The checks of a run, in order."""

    def to_frame(self) -> pd.DataFrame:
        """Give a frame with a row for each check."""
        import pandas as pd

        return pd.DataFrame(self, columns=Check._fields)


@dataclass(frozen=True, eq=False)
class Result:
    """The answer or, if it has not `converged`, the best point that was checked.

    Attributes:
        x: The solution of the problem.
        iterate: The fixed point behind it, from which another run can start.
        delays: Counts the agents' rounds by how many rounds of others they did not see.
        lags: Counts them by how far they were ahead of the slowest agent.
        restarts: How often the run went back to its last check because a worker was lost.
    """

    x: Floats
    converged: bool
    message: str
    residual: float
    sweeps: int
    iterate: Floats = field(repr=False)
    history: History = field(repr=False)
    delays: Counter[int] = field(repr=False)
    lags: Counter[int] = field(repr=False)
    restarts: int = field(repr=False)
