"""What the operators that are made of proximal maps share: one step, and its default."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from lasso.arrays import Floats
from lasso.fixedpoint.functions.smooth import Smooth
from lasso.fixedpoint.inputs import positive
from lasso.fixedpoint.operators import Operator


class Stepped(Operator):
    """A subclass calls `_set_up`, and says how to make its maps for `_step`."""

    def _set_up(self, functions: Sequence[Any], step: float | None, scale: float = 1.0) -> None:
        """The default step is `scale` over the smooth functions' mean curvature."""
        curvatures = [f.diagonal().mean() for f in functions if isinstance(f, Smooth)]
        self._default = scale / float(np.mean(curvatures)) if any(curvatures) else scale
        self._step = self._default if step is None else positive("step", step)
        self._functions = functions
        self._make_maps()

    def _make_maps(self) -> None:
        raise NotImplementedError

    def _anchor(self, x: Floats) -> Floats:
        """An iterate is this, plus the step times a subgradient."""
        return x

    def standard(self) -> Operator:
        if self._step == self._default:
            return self
        twin = copy.copy(self)
        twin._step = self._default
        twin._make_maps()
        return twin

    def as_standard(self, x: Floats) -> Floats:
        anchor = self._anchor(x)
        return anchor + (x - anchor) * (self._default / self._step)
