"""The cache of compiled kernels, used by real processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import skel

TOTAL = """
from skel.kernels import kernel
from sums.terms import term

@kernel
def total(values):
    result = 0.0
    for value in values:
        result += term(value)
    return result
"""
TERM = """
from skel.kernels import subkernel

@subkernel
def term(value):
    return {} * value
"""
CALL = """
import sys, numpy
from sums.total import total
print(*(total(numpy.arange(5, dtype=kind)) for kind in sys.argv[1:]))
"""
KINDS = ["int8", "int64", "float32"]


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sums"
    folder.mkdir()
    (folder / "total.py").write_text(TOTAL)
    (folder / "terms.py").write_text(TERM.format(1))
    return folder


def start(package, *kinds):
    environment = os.environ | {"PYTHONPATH": str(Path(skel.__file__).parents[1])}
    environment.pop("NUMBA_CACHE_DIR", None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-B", "-c", CALL, *kinds]
    return subprocess.Popen(command, cwd=package.parent, env=environment, **pipes)


def test_signatures_compiled_at_once_are_kept_apart_and_not_compiled_again(package):
    for process in [start(package, kind) for kind in KINDS]:
        printed, notice = process.communicate()
        assert printed == "10.0\n"
        assert "Compiling" in notice
    # An index each: no two processes ever number their code in the same one.
    assert len(list(package.glob("__pycache__/*.nbi"))) == len(KINDS)
    assert start(package, *KINDS).communicate() == ("10.0 10.0 10.0\n", "")


def test_a_change_to_a_callee_in_another_file_is_seen(package):
    assert start(package, "int64").communicate()[0] == "10.0\n"
    (package / "terms.py").write_text(TERM.format(2))
    assert start(package, "int64").communicate()[0] == "20.0\n"


def test_a_change_to_the_class_of_an_argument_is_seen(package):
    """The kernel does not import it, as with a user's own penalty."""
    (package / "total.py").write_text(
        "from skel.kernels import kernel\n"
        "first = kernel(lambda pair: pair.a)\n"
        "total = lambda _: first(__import__('pairs').Pair(1, 2))\n"
    )
    for fields, expected in [("a b", "1\n"), ("b a", "2\n")]:
        source = f"from collections import namedtuple\nPair = namedtuple('Pair', '{fields}')\n"
        (package.parent / "pairs.py").write_text(source)
        assert start(package, "int64").communicate()[0] == expected
