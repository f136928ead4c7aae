"""The syntax of C4.5's files, and the declarations of a `.names` file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from skel.tables.problems import DataError, quoted, repeated

_NAME = re.compile(
    r"""(?: [ \t\n]++ | \|[^\n]*+ )*+ (?!\Z)
        ( (?: [^,:\n|.\\]++ | \\.? | \.(?![ \t\n|]|\Z) )*+ )
        ( [,:.]? )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_BLANKS = re.compile(r"\\(.)|([ \t]+\Z)| +", re.DOTALL)
_DISCRETE = re.compile(r"discrete[ \t]+(\d{1,9})")


class Name(NamedTuple):
    text: str
    end: str  # ",", ":", "." or nothing
    line: int


class Attribute(NamedTuple):
    name: str
    kind: Literal["continuous", "ignore", "discrete", "listed"]
    levels: tuple[str, ...] = ()  # if listed
    most_levels: int = 0  # if discrete


def scan(text: str) -> Iterator[Name]:
    """Split text, whose lines end in a line feed, into C4.5's names."""
    line, counted_to, position = 1, 0, 0
    while match := _NAME.match(text, position):
        line += text.count("\n", counted_to, match.start(1))
        counted_to, position = match.start(1), match.end()
        yield Name(tidy(match[1]), match[2], line)


def tidy(name: str) -> str:
    """Apply escapes, shrink runs of blanks and drop the trailing ones."""
    if "\\" not in name and "  " not in name:
        return name.rstrip(" \t")
    return _ESCAPE_OR_BLANKS.sub(lambda found: found[1] or ("" if found[2] else " "), name)


def parse_names(text: str) -> list[Attribute]:
    """Return the declared attributes, and then the class."""
    names = scan(text)
    classes = _take_list(names)
    if not classes:
        raise DataError("the file declares no classes")
    attributes = [_attribute(name, _take_list(names)) for name in names]
    if not attributes:
        raise DataError(
            "the file declares no attributes; if the data is not in C4.5's form, pass --format csv"
        )
    taken = [attribute.name for attribute in attributes]
    if twice := repeated(taken):
        raise DataError(f"more than one attribute is named {quoted(twice)}")
    target = "class"
    while target in taken:
        target += "_"
    return [*attributes, Attribute(target, "listed", _levels("the class", classes))]


def _take_list(names: Iterator[Name]) -> list[Name]:
    taken = []
    for name in names:
        taken.append(name)
        if name.end != ",":
            break
    return taken


def _attribute(name: Name, values: list[Name]) -> Attribute:
    place = f"line {name.line}: {quoted([name.text])}"
    if name.end != ":" or not values:
        raise DataError(
            f"{place} is not a declaration such as 'age: continuous.'; if the data is not in "
            "C4.5's form, pass --format csv"
        )
    if len(values) > 1:
        return Attribute(name.text, "listed", _levels(repr(name.text), values))
    kind = values[0].text
    if kind == "continuous":
        return Attribute(name.text, "continuous")
    if kind == "ignore":
        return Attribute(name.text, "ignore")
    if (discrete := _DISCRETE.fullmatch(kind)) and int(discrete[1]) >= 2:
        return Attribute(name.text, "discrete", most_levels=int(discrete[1]))
    raise DataError(
        f"{place} is declared as {quoted([kind])}; expected continuous, ignore, discrete N with N "
        "at least 2, or a list of two or more values"
    )


def _levels(owner: str, names: list[Name]) -> tuple[str, ...]:
    levels = tuple(name.text for name in names)
    if "" in levels:
        raise DataError(f"line {names[levels.index('')].line}: {owner} has an empty value")
    if twice := repeated(levels):
        raise DataError(f"line {names[0].line}: {owner} lists {quoted(twice)} twice")
    return levels
