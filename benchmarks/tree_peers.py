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

_FIT_IN_R = """
library(C50)
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], colClasses = strsplit(arguments[2], ",")[[1]], na.strings = "")
model <- C5.0(table[-ncol(table)], table[[ncol(table)]], control = C5.0Control(subset = FALSE))
cat(tail(strsplit(model$output, "\\n")[[1]], 3))
"""


def c50_seconds(table: pd.DataFrame) -> float | None:
    """C5.0's own clock, which leaves out R's formatting. None if `Rscript` is not on the path."""
    if shutil.which("Rscript") is None:
        return None
    plain = pd.DataFrame(
        {f"x{index}": _plain(column) for index, (_, column) in enumerate(table.items())}
    )
    kinds = ",".join("factor" if kind == "category" else "numeric" for kind in plain.dtypes)
    with tempfile.TemporaryDirectory() as folder:
        plain.to_csv(Path(folder, "table.csv"), index=False)
        Path(folder, "fit.R").write_text(_FIT_IN_R)
        command = ["Rscript", "fit.R", "table.csv", kinds]
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return float(re.findall(r"Time: ([\d.]+) secs", output.stdout)[0])


def _plain(column: pd.Series) -> pd.Series:
    """Levels as short words, which R need not escape."""
    if column.dtype != "category":
        return column
    return column.cat.rename_categories([f"v{code}" for code in range(len(column.cat.categories))])


def ordinal_codes(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """What scikit-learn needs. Making it is not charged to its time."""
    coded = table.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
    return coded.iloc[:, :-1].to_numpy(np.float32), coded.iloc[:, -1].to_numpy(np.int64)


def sklearn_tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
