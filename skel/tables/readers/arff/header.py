"""The quoting of an ARFF file, and its declarations."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from skel.tables.problems import DataError, quoted, repeated
from skel.tables.readers.kinds import require_width

MARK = "\x01"  # with a number after it, stands for a quoted text

_QUOTED_OR_COMMENT = re.compile(
    r"""(%[^\n]*+|'(?<![^\s,{]')(?:[^'\\\n]++|\\.)*+'|"(?<![^\s,{]")(?:[^"\\\n]++|\\.)*+")"""
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"@attribute\s+([^\s{]+)\s*(?:\{(.*)\}|(\w+)\s*(.*))", re.IGNORECASE)


class Attribute(NamedTuple):
    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    levels: tuple[str, ...] = ()  # if nominal
    pattern: str | None = None  # of a date, in Java's letters


class Source(NamedTuple):
    """A file with no comments, in which no word holds a blank or a comma."""

    header: str
    data: str
    quoted: list[str]

    def text(self, word: str) -> str:
        """Give the text that a word stands for."""
        if word[0] == MARK and word[1:].isdecimal():
            return self.quoted[int(word[1:])]
        if word[0] in "'\"" or MARK in word:
            shown = re.sub(rf"{MARK}\d+", "'...'", word)
            raise DataError(f"a quotation mark is out of place in {quoted([shown])}")
        return word


def prepare(text: str) -> Source:
    if MARK in text:
        raise DataError("this is not ARFF: it holds control characters")
    parts = _QUOTED_OR_COMMENT.split(text)
    found = [part for part in dict.fromkeys(parts[1::2]) if part[0] != "%"]
    # The blank keeps digits that follow a quotation mark out of the number.
    marks = {part: f"{MARK}{number} " for number, part in enumerate(found)}
    parts[1::2] = [marks.get(part, "") for part in parts[1::2]]
    header, *data = _DATA.split("".join(parts), maxsplit=1)
    if not data:
        raise DataError("there is no @data line, so this is not a whole ARFF file")
    return Source(header, data[0], [_ESCAPE.sub(_unescaped, part[1:-1]) for part in found])


def _unescaped(escape: re.Match[str]) -> str:
    if len(code := escape[1]) == 1:
        return _ESCAPED.get(code, code)
    return escape[0] if 0xD800 <= int(code[1:], 16) < 0xE000 else chr(int(code[1:], 16))


def parse_header(source: Source) -> list[Attribute]:
    attributes = []
    for number, line in enumerate(source.header.split("\n"), 1):
        if line.strip() and not line.lstrip().lower().startswith("@relation"):
            try:
                attributes.append(_attribute(source, line.strip()))
            except DataError as error:
                raise DataError(f"line {number}: {error}") from None
            require_width(len(attributes))
    if not attributes:
        raise DataError("the file declares no attributes")
    if twice := repeated(attribute.name for attribute in attributes):
        raise DataError(f"more than one attribute is named {quoted(twice)}")
    return attributes


def _attribute(source: Source, line: str) -> Attribute:
    if not (found := _ATTRIBUTE.fullmatch(line)):
        raise DataError("expected a declaration such as '@attribute age numeric'")
    name, listed, kind, rest = source.text(found[1]), found[2], (found[3] or "").lower(), found[4]
    if listed is not None:
        levels = tuple(map(source.text, listed.replace(",", " ").split()))
        if twice := repeated(levels):
            raise DataError(f"{name!r} lists {quoted(twice)} twice")
        return Attribute(name, "nominal", levels)
    if kind in ("numeric", "real", "integer"):  # a range may follow, and binds nothing
        return Attribute(name, "numeric")
    if kind == "string":
        return Attribute(name, "string")
    if kind == "date":
        return Attribute(name, "date", pattern=source.text(rest) if rest else None)
    raise DataError(
        f"{name!r} is declared as {quoted([kind])}; expected numeric, string, date or a list in "
        "braces, with quotes around any name that has a space"
    )
