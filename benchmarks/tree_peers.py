"""C5.0 and scikit-learn, set up to do the same job as C4.5's defaults."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

_READ_IN_R = """
library(C50)
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], colClasses = strsplit(arguments[2], ",")[[1]], na.strings = "")
"""
_FIT_IN_R = """
model <- C5.0(table[-ncol(table)], table[[ncol(table)]], control = C5.0Control(subset = FALSE))
cat(tail(strsplit(model$output, "\\n")[[1]], 3))
"""
_RULES_IN_R = """
rows <- seq_len(as.integer(arguments[3]))
x <- table[-ncol(table)]
y <- table[[ncol(table)]]
control <- C5.0Control(subset = as.logical(arguments[4]))
model <- C5.0(x[rows, ], y[rows], rules = TRUE, control = control)
cat(tail(strsplit(model$output, "\\n")[[1]], 3), "\\n")
cat(model$size, mean(predict(model, x[-rows, ]) != y[-rows]))
"""


def c50_seconds(table: pd.DataFrame) -> float | None:
    """C5.0's own clock, which leaves out R's formatting. None if `Rscript` is not on the path."""
    if shutil.which("Rscript") is None:
        return None
    return _own_clock(_run_r(_FIT_IN_R, table))


def c50_rules(train: pd.DataFrame, test: pd.DataFrame, subsets: bool) -> tuple[float, int, float]:
    """The seconds that C5.0 takes to make rules, their number, and their error rate on `test`."""
    output = _run_r(_RULES_IN_R, pd.concat([train, test]), str(len(train)), str(subsets))
    size, errors = output.split()[-2:]
    return _own_clock(output), int(size), float(errors)


def _own_clock(output: str) -> float:
    return float(re.findall(r"Time: ([\d.]+) secs", output)[0])


def _run_r(script: str, table: pd.DataFrame, *arguments: str) -> str:
    plain = pd.DataFrame(
        {f"x{index}": _plain(column) for index, (_, column) in enumerate(table.items())}
    )
    kinds = ",".join("factor" if kind == "category" else "numeric" for kind in plain.dtypes)
    with tempfile.TemporaryDirectory() as folder:
        plain.to_csv(Path(folder, "table.csv"), index=False)
        Path(folder, "fit.R").write_text(_READ_IN_R + script)
        command = ["Rscript", "fit.R", "table.csv", kinds, *arguments]
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return output.stdout


def _plain(column: pd.Series) -> pd.Series:
    """Levels as short words, which R need not escape."""
    if column.dtype != "category":
        return column
    return column.cat.rename_categories([f"v{code}" for code in range(len(column.cat.categories))])


_BOOST_IN_R = """
rows <- seq_len(as.integer(arguments[3]))
x <- table[-ncol(table)]
y <- table[[ncol(table)]]
control <- C5.0Control(subset = as.logical(arguments[4]), earlyStopping = FALSE)
model <- C5.0(x[rows, ], y[rows], trials = 10, control = control)
cat(tail(strsplit(model$output, "\\n")[[1]], 3), mean(predict(model, x[-rows, ]) != y[-rows]))
"""


def c50_boosted(train: pd.DataFrame, test: pd.DataFrame, subsets: bool) -> tuple[float, float]:
    """The seconds that C5.0 takes for ten rounds of boosting, and its error rate on `test`."""
    output = _run_r(_BOOST_IN_R, pd.concat([train, test]), str(len(train)), str(subsets))
    return _own_clock(output), float(output.split()[-1])


def ordinal_codes(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """What scikit-learn needs. Making it is not charged to its time."""
    coded = table.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
    return coded.iloc[:, :-1].to_numpy(np.float32), coded.iloc[:, -1].to_numpy(np.int64)


def sklearn_tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
