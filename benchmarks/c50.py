"""C5.0, through conda-forge's `r-c50`, set up to do the same job as C4.5."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

INSTALLED = shutil.which("Rscript") is not None
PATIENCE = 60  # seconds

# C5.0's own clock counts tenths of a second, so this times the same span: the call of its
# compiled part, which parses, fits and reports. R's work before and after that is left out.
_FIT = """
library(C50)
table <- read.csv("table.csv", colClasses = c({kinds}), na.strings = "")
rows <- seq_len({rows})
x <- table[-ncol(table)]
y <- table[[ncol(table)]]
weights <- if (file.exists("weights.txt")) scan("weights.txt", quiet = TRUE)
control <- C5.0Control(subset = {subsets}, earlyStopping = FALSE)
times <- c()
timed <- function(...) {{
  list(...)
  start <- Sys.time()
  result <- .C(...)
  times <<- c(times, as.numeric(Sys.time() - start, units = "secs"))
  result
}}
fit <- getS3method("C5.0", "default")
environment(fit) <- list2env(list(.C = timed), parent = environment(fit))
repeat {{
  model <- fit(x[rows, , drop = FALSE], y[rows], trials = {trials}, rules = {rules},
               weights = weights, control = control)
  if (sum(times) > 0.5 || length(times) == 10) break
}}
errors <- if (nrow(x) > length(rows)) mean(predict(model, x[-rows, ]) != y[-rows]) else NaN
cat(min(times), model$size[1], errors)
"""


class Fit(NamedTuple):
    seconds: float
    size: float
    errors: float  # on the test rows


def fit(
    train: pd.DataFrame,
    test: pd.DataFrame | None = None,
    weights: np.ndarray | None = None,
    *,
    subsets: bool = False,
    rules: bool = False,
    trials: int = 1,
) -> Fit | None:
    """None if R is not on the path, or C5.0 outlasts our patience."""
    if not INSTALLED:
        return None
    table = pd.concat([train, test])
    plain = pd.DataFrame({f"x{place}": _plain(table[name]) for place, name in enumerate(table)})
    script = _FIT.format(
        kinds=",\n".join(
            '"factor"' if kind == "category" else '"numeric"' for kind in plain.dtypes
        ),
        rows=len(train),
        subsets=str(subsets).upper(),
        rules=str(rules).upper(),
        trials=trials,
    )
    with tempfile.TemporaryDirectory() as folder:
        plain.to_csv(Path(folder, "table.csv"), index=False)
        if weights is not None:
            np.savetxt(Path(folder, "weights.txt"), weights)
        Path(folder, "fit.R").write_text(script)
        try:
            output = subprocess.check_output(["Rscript", "fit.R"], cwd=folder, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            return None
    return Fit(*map(float, output.split()[-3:]))


def _plain(column: pd.Series) -> pd.Series:
    """Levels as short words, which R need not escape."""
    if column.dtype != "category":
        return column
    return column.cat.rename_categories([f"v{code}" for code in range(len(column.cat.categories))])
