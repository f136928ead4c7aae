"""Imports point one way, and heavy libraries load only on first use."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PARALLEL = ("dask", "distributed", "concurrent", "multiprocessing", "joblib", "threading.Thread")
SHARED_BY_LEARNERS = ("skel.tables", "skel.mining")
INSIDE_SKEL = ("skel.runtime", "skel.skeletons", "skel.store")  # learners get what users get
C45_EDGE = ("c45.cli", "c45.estimators", "c45.views")
FORBIDDEN = {
    "c45": ("lasso", *PARALLEL, *INSIDE_SKEL),
    "lasso": ("c45", *PARALLEL, *INSIDE_SKEL),
    "c45/cli": ("sklearn", "c45.estimators"),
    "lasso/cli": ("sklearn",),
    "lasso/solvers": ("lasso.cli", "lasso.estimators", "sklearn", "pandas"),
    "c45/kernels": (
        "c45.program",
        "c45.partitioned",
        *C45_EDGE,
        *SHARED_BY_LEARNERS,
        "sklearn",
        "pandas",
    ),
    "c45/program": ("c45.partitioned", *C45_EDGE, *SHARED_BY_LEARNERS, "sklearn", "pandas"),
    "skel": ("c45", "lasso", "sklearn"),
    "skel/skeletons": SHARED_BY_LEARNERS,
    "skel/runtime": SHARED_BY_LEARNERS,
    "skel/store": SHARED_BY_LEARNERS,
    "skel/tables": ("skel.mining",),
}


def names_used(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import, which this test cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node) == "threading.Thread":
            yield "threading.Thread"


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    banned = tuple(f"{name}." for name in FORBIDDEN[folder])
    wrong = [
        (f.name, name) for f in files for name in names_used(f) if f"{name}.".startswith(banned)
    ]
    assert files
    assert wrong == []


def test_importing_the_packages_loads_nothing_heavy():
    script = "import sys, skel, c45, lasso; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    heavy = {"numba", "pandas", "sklearn", "dask", "distributed", "matplotlib"}
    assert heavy.isdisjoint(printed.split())


def test_kernels_start_no_threads_of_their_own():
    files = [
        file for package in ("skel", "c45", "lasso") for file in (ROOT / package).rglob("*.py")
    ]
    threaded = re.compile("parallel=True|prange")
    assert [file for file in files if threaded.search(file.read_text(encoding="utf-8"))] == []
