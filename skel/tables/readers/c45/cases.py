"""Read the cases of a C4.5 `.data` or `.test` file."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skel.tables.cells.arrays import as_array
from skel.tables.cells.numbers import PLAIN_NUMBER
from skel.tables.cells.parsing import categorical
from skel.tables.cells.text import every, first_row
from skel.tables.files import Text, holds, naming, read_utf8, with_line_feeds
from skel.tables.formats import names_file
from skel.tables.levels import MISSING, from_dictionary, recode, without_marks
from skel.tables.options import ReadOptions
from skel.tables.parallel import each_column, local_workers
from skel.tables.problems import CellError, DataError, counted, quoted, require_columns
from skel.tables.readers.c45.names import Attribute, parse_names, scan
from skel.tables.readers.c45.stream import Names, split_names, tidied
from skel.tables.readers.delimited.splitting import block_bytes_for
from skel.tables.readers.kinds import require_width
from skel.tables.schema import Schema, default_names
from skel.tables.storage import is_stream, plain_name

_UNKNOWN = "?"
_COMMENT = re.compile(rb"\|[^\r\n]*")


def read_c45(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    declarations = names_file(path)
    if options.numeric or options.categorical or options.date:
        raise DataError(f"the kinds of a C4.5 file's columns are set in {declarations}")
    if is_stream(path) and not declarations.exists():
        raise DataError("C4.5 data needs its .names beside it, so it cannot come through a pipe")
    with naming(declarations):
        attributes = parse_names(_decoded(read_utf8(declarations, options.encoding)))
        require_width(len(attributes))
    require_columns(options.ignore, [attribute.name for attribute in attributes])
    attributes = [a._replace(kind="ignore") if a.name in options.ignore else a for a in attributes]
    is_test = plain_name(path).suffix.lower() == ".test"
    reader = _Cases(attributes, options, scoring=schema is not None, test=is_test)
    data = read_utf8(path, options.encoding)
    # Most files have a case on each line, and Arrow's CSV reader takes those. The others are cut
    # into a stream of names, which is also the way to say what is wrong with a file.
    if (lines := _as_csv(data)) is not None:
        with contextlib.suppress(pa.ArrowInvalid, DataError):
            return reader.from_csv(lines)
    return reader.from_names(split_names(with_line_feeds(data)))


def _decoded(data: Text) -> str:
    return with_line_feeds(data).decode()


def _as_csv(data: Text) -> Text | None:
    """Return the data without comments, unless it has other syntax that CSV lacks."""
    if holds(data, b"\\"):
        return None
    if holds(data, b"|"):
        data = _COMMENT.sub(b"", data)
    return None if holds(data, b":") else data


def _only_name(cell: str, last: bool) -> str:
    """Return the name in a CSV cell. A full stop may end it only at the end of the line."""
    names = list(scan(cell + ("\n" if last else ",")))
    if len(names) != 1:
        raise DataError("the cell is not one name")
    return names[0].text


class _Cases:
    def __init__(
        self, attributes: list[Attribute], options: ReadOptions, *, scoring: bool, test: bool
    ) -> None:
        self.attributes = attributes
        self.unknown = [_UNKNOWN, *options.missing]
        self.needs_class = not scoring
        self.limits_levels = not (scoring or test)  # later levels are simply unseen ones

    def from_csv(self, data: Text) -> dict[str, Any]:
        keys = default_names(len(self.attributes))
        used = {k: a for k, a in zip(keys, self.attributes, strict=True) if a.kind != "ignore"}
        coded = pa.dictionary(pa.int32(), pa.string())
        types = {key: coded for key in used if used[key].kind != "continuous"}
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=keys,
                block_size=block_bytes_for(data, len(keys)),
                use_threads=local_workers() > 1,
            ),
            csv.ParseOptions(
                quote_char=False,
                invalid_row_handler=lambda row: "error" if row.text.strip(" \t") else "skip",
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(used),
                check_utf8=False,
                null_values=[blank + mark for mark in self.unknown for blank in ("", " ", "\t")],
            ),
        )
        if not table.num_rows:
            raise DataError("the file has no cases")
        columns = each_column(
            lambda key: self._from_cells(used[key], table[key]), list(used), table.num_rows
        )
        return {a.name: column for a, column in zip(used.values(), columns, strict=True)}

    def _from_cells(self, attribute: Attribute, cells: pa.ChunkedArray) -> Any:
        if attribute.kind == "continuous":
            if cells.type not in (pa.int64(), pa.float64(), pa.null()):
                raise DataError("the cells are not all plain numbers")
            return self._numbers(attribute, cells)
        codes, found = from_dictionary(cells)
        last = attribute is self.attributes[-1]
        return self._category(attribute, codes, [_only_name(c, last) for c in found.to_pylist()])

    def from_names(self, names: Names) -> dict[str, Any]:
        n_names, width = len(names.texts), len(self.attributes)
        if not n_names:
            raise DataError("the file has no cases")
        whole = n_names - n_names % width

        def read(position: int) -> Any:
            try:
                cells = every(names.texts, position, whole, width)
                return self._column(self.attributes[position], cells)
            except CellError as error:
                return CellError(error.row * width + position, error.cause)

        used = [at for at, attribute in enumerate(self.attributes) if attribute.kind != "ignore"]
        columns = each_column(read, used, whole // width)
        faults = [(c.row, c.cause) for c in columns if isinstance(c, CellError)]
        if whole < n_names:
            faults.append((whole, f"the last case has {n_names - whole} of its {width} values"))
        if faults:
            index, cause = min(faults)
            line = names.line_of(index)
            raise DataError(_ragged(names, width, line) or f"line {line}: {cause}")
        return {self.attributes[at].name: column for at, column in zip(used, columns, strict=True)}

    def _column(self, attribute: Attribute, cells: pa.Array) -> Any:
        if attribute.kind != "continuous":
            coded = cells.dictionary_encode()
            found = [tidied(name) for name in coded.dictionary.to_pylist()]
            return self._category(attribute, coded.indices.to_numpy(), found)
        cells = pc.ascii_trim(cells, " \t")
        cells = pc.if_else(pc.is_in(cells, pa.array(self.unknown, cells.type)), None, cells)
        with contextlib.suppress(pa.ArrowInvalid, CellError):
            return self._numbers(attribute, cells.cast(pa.float64()))
        if (row := first_row(pc.invert(pc.match_substring_regex(cells, PLAIN_NUMBER)))) is not None:
            shown = quoted([tidied(cells[row].as_py())])
            raise CellError(row, f"{attribute.name!r} is continuous, but has {shown}")
        return self._numbers(attribute, cells.cast(pa.float64()))

    def _numbers(self, attribute: Attribute, cells: Any) -> Any:
        fractional = pa.types.is_floating(cells.type)
        if fractional and (row := first_row(pc.invert(pc.is_finite(cells)))) is not None:
            raise CellError(row, f"{attribute.name!r} has a number that is too large")
        return without_marks(as_array(cells), self.unknown)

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


def _ragged(names: Names, width: int, fault_line: int) -> str | None:
    """Blame a line of the wrong length, in a file that otherwise has one case on each line."""
    odd = np.flatnonzero(names.lengths != width)
    if not len(odd) or names.lines[odd[0]] > fault_line:
        return None
    if len(odd) > 1 and 2 * len(odd) > len(names.lines):
        return None
    line, length = names.lines[odd[0]], int(names.lengths[odd[0]])
    return f"line {line} has {counted(length, 'value')}, but a case has {width}"
