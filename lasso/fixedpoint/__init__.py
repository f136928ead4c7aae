"""Fixed points by coordinate updates: serial, synchronous and asynchronous.

>>> operator = forward_backward(LeastSquares([[2, 0], [0, 1]], [4, 0.5]), L1(1.0))
>>> solve(operator).x.tolist()
[1.75, 0.0]
"""

from lasso.fixedpoint.functions.sets import AffineSet, Ball, HalfSpace
from lasso.fixedpoint.functions.smooth import (
    LeastSquares,
    Logistic,
    OfAffine,
    Quadratic,
    SquaredHinge,
)
from lasso.fixedpoint.operators import Operator, coordinatewise
from lasso.fixedpoint.running.results import NotConverged, Result
from lasso.fixedpoint.running.solving import solve
from lasso.fixedpoint.schemes.consensus import consensus_admm
from lasso.fixedpoint.schemes.descent import forward_backward, gradient_descent, linear_system
from lasso.fixedpoint.schemes.splitting import (
    admm,
    alternating_projections,
    douglas_rachford,
    peaceman_rachford,
    reflection,
    resolvent,
)
from lasso.penalties import L1, Box, ElasticNet, GroupL1, NonNegative

__all__ = [
    "L1",
    "AffineSet",
    "Ball",
    "Box",
    "ElasticNet",
    "GroupL1",
    "HalfSpace",
    "LeastSquares",
    "Logistic",
    "NonNegative",
    "NotConverged",
    "OfAffine",
    "Operator",
    "Quadratic",
    "Result",
    "SquaredHinge",
    "admm",
    "alternating_projections",
    "consensus_admm",
    "coordinatewise",
    "douglas_rachford",
    "forward_backward",
    "gradient_descent",
    "linear_system",
    "peaceman_rachford",
    "reflection",
    "resolvent",
    "solve",
]
