"""Penalties: a norm on each group of coefficients, and a ridge.

A new penalty is one file with a `Norm` and a function that wraps it in a `Penalty`. Import it
here, so that kernels are compiled again when it changes.
"""

from lasso.penalties.box import Box, NonNegative
from lasso.penalties.group import GroupL1, GroupNorm
from lasso.penalties.l1 import L1, AbsoluteValue, ElasticNet
from lasso.penalties.penalty import Face, Norm, Penalty

__all__ = [
    "L1",
    "AbsoluteValue",
    "Box",
    "ElasticNet",
    "Face",
    "GroupL1",
    "GroupNorm",
    "NonNegative",
    "Norm",
    "Penalty",
]
