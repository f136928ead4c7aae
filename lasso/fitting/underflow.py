"""Terms whose values are so small that a fit would take them for zero."""

from __future__ import annotations

import numpy as np

from lasso.arrays import Floats
from lasso.designs import Design
from lasso.inputs.dataset import Dataset
from lasso.options import Options
from lasso.penalties import Penalty
from skel.tables import DataError

_FAINT = 1e-38  # the least that single precision holds


def refuse_faint_terms(
    data: Dataset,
    options: Options,
    design: Design,
    penalty: Penalty,
    slopes: Floats,
    loss: float,
) -> None:
    """Raise an error for such a term, unless the penalty keeps it out of the model anyway.

    The `slopes` of the `loss` at zero give it away: they are first powers, and do not underflow.
    Rows of little weight make faint slopes too, so a pass without the weights has the last word.
    """
    sizes, limit = np.abs(slopes), _FAINT * loss**0.5
    faint = (sizes < limit) & (sizes > 0)
    if not faint.any():
        return
    if not options.standardize:
        alphas = list(options.alphas) if np.ndim(options.alphas) else [sizes.max() * options.eps]
        least = min(alphas if options.alpha is None else [options.alpha, *alphas])
        faint &= least * penalty.norm.spread(penalty.weights + penalty.ridge) < limit
    if faint.any():
        probe = np.cos(np.arange(data.y.size)) * (data.weights > 0)
        faint &= np.abs(design.correlate(probe)) < _FAINT * data.y.size
    if faint.any():
        name = data.features.names[design.as_stored(faint).argmax()]
        raise DataError(f"the values of {name!r} are too small, near or below 1e-38: rescale them")
