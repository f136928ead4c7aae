"""The docs and examples run, and say what is true."""

import math
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def example(name):
    return runpy.run_path(ROOT / "examples" / f"{name}.py")


def test_the_script_on_the_deployment_page(python):
    page = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    script = python(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    assert script.communicate(timeout=60) == ("[1, 2]\n", "")


def test_merge_sort(runtime):
    values = np.random.default_rng(0).permutation(300_000)
    assert np.array_equal(example("merge_sort")["merge_sort"](values), np.arange(300_000))


def test_quadrature(runtime):
    area = example("quadrature")["integrate"](lambda x: math.sin(1 / x) / x**2, 0.05, 1)
    assert area == pytest.approx(math.cos(1) - math.cos(20), abs=1e-9)


def test_branch_and_bound_agrees_with_dynamic_programming(runtime):
    chance = random.Random(1)
    goods = [(chance.randint(1, 99), chance.randint(1, 99)) for _ in range(25)]
    best = np.zeros(401, int)
    for worth, weight in goods:
        best[weight:] = np.maximum(best[weight:], best[:-weight] + worth)
    assert example("branch_and_bound")["best_value"](goods, 400) == best[400]


@pytest.mark.parametrize(
    ("name", "shows"),
    [
        ("merge_sort", "999998 999999]"),
        ("quadrature", "-0.32201657\n"),
        ("branch_and_bound", "1687\n"),
    ],
)
def test_examples_run_as_scripts(name, shows, capsys):
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    assert shows in capsys.readouterr().out


TYPED = """
from typing import assert_type
from skel import Again, Program, farm, loop, pipe

def size(text: str) -> int: return len(text)
def scale(n: int, by: float) -> float: return n * by
def halve(n: int) -> Again | bytes: return Again(n // 2) if n else b""

assert_type(pipe(farm(size), farm(scale, using={"by": 2.0})).run(["a"]), list[float])
assert_type(pipe(size, loop(farm(halve))), Program[str, bytes])
pipe(farm(size), farm(size))  # type: ignore
farm(size).run([1])  # type: ignore
"""


def test_types_flow_through_programs(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "typed.py").write_text(TYPED)
    # Only the descriptions are read: checking numpy and Dask would take half a minute.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {ROOT}\nwarn_unused_ignores = True\nfollow_imports = skip\n"
        "[mypy-skel,skel.skeletons.*]\nfollow_imports = silent\n"
    )
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "typed.py"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
