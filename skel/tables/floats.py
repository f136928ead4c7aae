"""Write many floats as text."""

from __future__ import annotations

import numpy as np
import orjson
from numpy.typing import NDArray


def float_texts(numbers: NDArray[np.float64]) -> bytes:
    """Spell each as `repr` does, with commas between them, several times as fast.

    >>> float_texts(np.array([1, 0.25, 1e-7]))
    b'1.0,0.25,1e-07'
    """
    sizes = abs(numbers)  # orjson's spelling differs where there is an exponent
    is_usual = ((sizes >= 1e-4) & (sizes < 1e16)) | (sizes == 0)
    usual = np.where(is_usual, numbers, np.nan).ravel()
    text = orjson.dumps(usual, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    others = tuple(numbers[~is_usual].tolist())
    return text.replace(b"null", b"%r") % others if others else text
