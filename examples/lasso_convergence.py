"""Plot the three solvers' way to one answer: python examples/lasso_convergence.py [FILE]."""

import sys

import numpy as np

import lasso

rng = np.random.default_rng(0)
X = rng.standard_normal((500, 2000))
y = X[:, :30] @ rng.standard_normal(30) + rng.standard_normal(500)

axes = None
for solver in ("auto", "shotgun", "nesterov"):
    model = lasso.Lasso(alpha=0.05, solver=solver)
    model.fit(X, y).fit(X, y)  # the first fit also loads the compiled code
    print(f"{solver:9} {model.n_iter_:5} iterations, gap {model.dual_gap_:.1e}")
    axes = model.history_.plot(axes, label=solver)
axes[0].figure.savefig(sys.argv[1] if sys.argv[1:] else "convergence.png")
