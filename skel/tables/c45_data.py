"""Read the cases of a C4.5 `.data` or `.test` file."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skel.tables.c45_names import Attribute, parse_names, scan, tidy
from skel.tables.cells import PLAIN_NUMBER, categorical, first_row, whole_if_possible, without_marks
from skel.tables.files import naming, read_utf8
from skel.tables.levels import MISSING, from_dictionary, recode
from skel.tables.options import ReadOptions
from skel.tables.parallel import local_workers
from skel.tables.problems import CellError, DataError, counted, quoted, require_columns
from skel.tables.schema import Schema, default_names

_UNKNOWN = "?"
_COMMENT = re.compile(rb"\|[^\n]*")
_BLANKS_AFTER_LAST_STOP = re.compile(rb"\.[ \t]+(?=\n)")
_STOP_BEFORE_BLANK = re.compile(rb"\.[ \t]")
_DICTIONARY = pa.dictionary(pa.int32(), pa.string())


def read_c45(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    names_file = path.with_suffix(".names")
    if options.numeric or options.categorical:
        raise DataError(f"the kinds of a C4.5 file's columns are set in {names_file}")
    with naming(names_file):
        attributes = parse_names(_read_lines(names_file, options).decode())
    require_columns(options.ignore, [attribute.name for attribute in attributes])
    attributes = [a._replace(kind="ignore") if a.name in options.ignore else a for a in attributes]
    reader = _Cases(attributes, options, scoring=schema is not None, test=path.suffix == ".test")
    data = _read_lines(path, options)
    # Most files have a case on each line, and Arrow reads those. The scanner reads the rest, and
    # is the one to say what is wrong with a file.
    with contextlib.suppress(pa.ArrowInvalid, DataError):
        if (lines := _as_csv(data)) is not None:
            return reader.from_csv(lines)
    return reader.from_names(data.decode())


def _read_lines(path: Path, options: ReadOptions) -> bytes:
    data = read_utf8(path, options.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def _as_csv(data: bytes) -> bytes | None:
    """Return the data without comments, if then only commas and line ends part its names."""
    if b"\\" in data:
        return None
    if b"|" in data:
        data = _COMMENT.sub(b"", data)
    if (b" " in data or b"\t" in data) and _STOP_BEFORE_BLANK.search(data):
        data = _BLANKS_AFTER_LAST_STOP.sub(b".", data)
        if _STOP_BEFORE_BLANK.search(data):
            return None
    return None if b":" in data else data


class _Cases:
    def __init__(
        self, attributes: list[Attribute], options: ReadOptions, *, scoring: bool, test: bool
    ) -> None:
        self.attributes = attributes
        self.unknown = [_UNKNOWN, *options.missing]
        self.needs_class = not scoring
        self.limits_levels = not (scoring or test)  # later levels are simply unseen ones

    def from_csv(self, data: bytes) -> dict[str, Any]:
        keys = default_names(len(self.attributes))
        used = {k: a for k, a in zip(keys, self.attributes, strict=True) if a.kind != "ignore"}
        types = {
            k: pa.float64() if a.kind == "continuous" else _DICTIONARY for k, a in used.items()
        }
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=keys, use_threads=local_workers() > 1),
            csv.ParseOptions(
                quote_char=False,
                invalid_row_handler=lambda row: "error" if row.text.strip(" \t") else "skip",
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(used),
                null_values=[blank + mark for mark in self.unknown for blank in ("", " ", "\t")],
            ),
        )
        if not table.num_rows:
            raise DataError("the file has no cases")
        columns = {}
        for key, attribute in used.items():
            if attribute.kind == "continuous":
                columns[attribute.name] = self._numbers(attribute, table[key])
                continue
            codes, found = from_dictionary(table[key])
            stop = "." if key == keys[-1] else ""
            names = [tidy(name.removesuffix(stop).lstrip(" \t")) for name in found.to_pylist()]
            columns[attribute.name] = self._category(attribute, codes, names)
        return columns

    def from_names(self, text: str) -> dict[str, Any]:
        names, lines = [], []
        for name in scan(text):
            names.append(name.text)
            lines.append(name.line)
        if not names:
            raise DataError("the file has no cases")
        width = len(self.attributes)
        whole = len(names) - len(names) % width
        columns, faults = {}, []
        for position, attribute in enumerate(self.attributes):
            if attribute.kind != "ignore":
                try:
                    columns[attribute.name] = self._column(attribute, names[position:whole:width])
                except CellError as error:
                    faults.append((error.row * width + position, error.cause))
        if whole < len(names):
            faults.append((whole, f"the last case has {len(names) - whole} of its {width} values"))
        if faults:
            index, cause = min(faults)
            raise DataError(_ragged(lines, width, lines[index]) or f"line {lines[index]}: {cause}")
        return columns

    def _column(self, attribute: Attribute, names: list[str]) -> Any:
        if attribute.kind != "continuous":
            codes, found = pd.factorize(np.array(names, dtype=object))
            return self._category(attribute, codes, list(found))
        cells = pa.array([None if name in self.unknown else name for name in names], pa.string())
        if (row := first_row(pc.invert(pc.match_substring_regex(cells, PLAIN_NUMBER)))) is not None:
            raise CellError(
                row, f"{attribute.name!r} is continuous, but has {quoted([names[row]])}"
            )
        return self._numbers(attribute, cells.cast(pa.float64()))

    def _numbers(self, attribute: Attribute, cells: Any) -> Any:
        if (row := first_row(pc.invert(pc.is_finite(cells)))) is not None:
            raise CellError(row, f"{attribute.name!r} has a number that is too large")
        return without_marks(whole_if_possible(cells.to_numpy(zero_copy_only=False)), self.unknown)

    def _category(self, attribute: Attribute, codes: Any, found: list[str]) -> pd.Categorical:
        """Code a column whose distinct names, in the order in which they were met, are `found`."""
        unknown = [] if attribute is self.attributes[-1] and self.needs_class else self.unknown
        levels = attribute.levels
        if attribute.kind == "discrete":
            levels = tuple(dict.fromkeys(name for name in found if name and name not in unknown))
            levels = levels[: attribute.most_levels] if self.limits_levels else levels
        position = {level: code for code, level in enumerate(levels)}
        position |= dict.fromkeys(unknown, MISSING)
        for code, name in enumerate(found):
            if name not in position:
                raise CellError(int(np.argmax(codes == code)), _undeclared(attribute, name))
        return categorical(recode(codes, [position[name] for name in found], len(levels)), levels)


def _undeclared(attribute: Attribute, name: str) -> str:
    if not name:
        return f"{attribute.name!r} is empty; C4.5 files mark an unknown value with {_UNKNOWN}"
    if name == _UNKNOWN:
        return "the class is missing"
    if attribute.kind == "discrete":
        return f"{attribute.name!r} has more than the {attribute.most_levels} values declared"
    return (
        f"{quoted([name])} is not a declared value of {attribute.name!r}, which has "
        f"{quoted(attribute.levels)}"
    )


def _ragged(lines: list[int], width: int, fault_line: int) -> str | None:
    """Blame a line of the wrong length, in a file that otherwise has one case on each line."""
    lengths = Counter(lines)
    odd = [line for line, length in lengths.items() if length != width]
    if not odd or odd[0] > fault_line or (len(odd) > 1 and 2 * len(odd) > len(lengths)):
        return None
    return f"line {odd[0]} has {counted(lengths[odd[0]], 'value')}, but a case has {width}"
