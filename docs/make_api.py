"""Write api.md from the signatures and docstrings of the public names: python docs/make_api.py"""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
MODULES = {
    "skel": "[skeletons](skeletons.md) and [deployment](deployment.md)",
    "skel.tables": "[tables](tables.md)",
    "c45": "[C4.5](c45.md), its [methods](c45-methods.md), [rules](rules.md) and "
    "[exports](exports.md)",
    "lasso": "[the lasso](lasso.md) and [logistic regression](logistic.md)",
    "lasso.fixedpoint": "[fixed points](fixed-points.md)",
}
FIRST = ["farm", "pipe", "loop", "map", "reduce", "C45Classifier", "TreeModel", "Lasso", "solve"]
# Users are given these and do not make them, so their constructors are not shown.
GIVEN = {
    "Agent",
    "Failure",
    "Parameters",
    "Program",
    "Result",
    "Runtime",
    "Shared",
    "Table",
    "Trace",
}
GIVEN |= {"BoostedModel", "RulesModel", "TreeModel"}
# Of these, only the members that are named are for users.
MEMBERS = {
    "Blocks": ["gather", "map"],
    "ColumnBlocks": ["from_files"],
    "LeastSquares": ["gram"],
    "Operator": ["block", "cache", "objective", "part", "solution", "span", "update"],
    "Parameters": ["add", "read"],
    "Runtime": ["close", "workers"],
    "Shared": ["value"],
    **{name: [] for name in ("AffineSet", "Ball", "Column", "HalfSpace", "Logistic", "OfAffine")},
    **{name: [] for name in ("Options", "Quadratic", "SquaredHinge", "Table")},
}
# What the commands and the estimators call on the models of c45.
INTERNAL = {"choose", "classes", "classify", "confusion", "count_tests", "encode", "from_file"}
INTERNAL |= {"is_one_tree", "merits", "page", "probabilities", "remarks"}
PREFACE = """# API reference

Every public name, with the first paragraph of its docstring; `help()` gives the rest. The
estimators also have scikit-learn's `get_params`, `set_params` and `score`.
`python docs/make_api.py` writes this page.
"""


def ours(value: Any) -> bool:
    return getattr(value, "__module__", "").partition(".")[0] in MODULES


def summary(value: Any) -> str:
    paragraph = (inspect.getdoc(value) or "").partition("\n\n")[0]
    if not paragraph:
        raise SystemExit(f"{value!r} is public, and needs a docstring")
    return " ".join(paragraph.split())


def call(name: str, function: Any) -> str:
    """The signature without its annotations, which `help()` and editors show."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return f"{name}{inspect.Signature(parameters)}"


def members(kind: type) -> Iterator[tuple[str, Any, str]]:
    """Each public method and property that this project defines: its name, itself, its form."""
    for name in MEMBERS.get(kind.__name__, dir(kind)):
        member = inspect.getattr_static(kind, name)
        is_property = isinstance(member, property | functools.cached_property)
        for wrapped in ("fget", "func", "__func__"):
            member = getattr(member, wrapped, member)
        if name[0] != "_" and name not in INTERNAL and inspect.isfunction(member) and ours(member):
            yield name, member, name if is_property else call(name, member)


def entry(name: str, value: Any, listed: dict[Any, str]) -> Iterator[str]:
    """`listed` gives, for each member that the page already has, the class that it is under."""
    is_error = inspect.isclass(value) and issubclass(value, BaseException)
    yield f"- **`{name}`**" + ("" if is_error or name in GIVEN else f"`{call('', value)}`") + "\\"
    yield f"  {summary(value)}"
    if not inspect.isclass(value):
        return
    shared: dict[str, list[str]] = {}
    for member_name, member, form in members(value):
        if member in listed:
            shared.setdefault(listed[member], []).append(f"`{member_name}`")
        else:
            listed[member] = name
            yield f"  - `{form}`: {summary(getattr(value, member_name))}"
    for owner, names in shared.items():
        yield f"  - {', '.join(names)}: as for `{owner}`."


def place(name: str) -> tuple[int, bool, str]:
    return (FIRST.index(name) if name in FIRST else len(FIRST)), name[0].isupper(), name


def page() -> str:
    lines, seen, listed = [PREFACE], set(), {}
    for module_name, guides in MODULES.items():
        module = importlib.import_module(module_name)
        lines += [f"## {module_name}\n", f"See {guides}.\n"]
        values = {name: getattr(module, name) for name in module.__all__}
        for name in sorted(values, key=place):
            if ours(value := values[name]) and value not in seen:
                seen.add(value)
                lines += entry(name, value, listed)
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
