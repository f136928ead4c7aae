"""The examples of the manual and the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that follows a comment, as in <!-- not run: the reason -->, is passed over.
EXAMPLE = re.compile(r"(?<!-->)\n```(python|sh)\n(.*?)\n```", re.DOTALL)
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("skel", "c45", "lasso")
    for file in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


def run_commands(script):
    for line in script.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program not in ("make", "pip"):  # .ci/run runs these
            assert importlib.import_module(f"{program}.cli").main(arguments) == 0, line


def run_session(session, names):
    example = doctest.DocTestParser().get_doctest(session, {}, "session", None, 0)
    example.globs = names
    assert not doctest.DocTestRunner().run(example, clear_globs=False).failed


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "sh":
            run_commands(code)
        elif code.startswith(">>>"):
            run_session(code, names)
        else:
            exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstrings(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([\w./-]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_api_reference_is_current():
    make_api = runpy.run_path(ROOT / "docs" / "make_api.py")
    written = make_api["PAGE"].read_text(encoding="utf-8")
    assert written == make_api["page"](), "run python docs/make_api.py"
