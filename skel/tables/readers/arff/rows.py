"""Read the rows of an ARFF file, dense or sparse."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.cells.parsing import categorical, parse_columns
from skel.tables.cells.spellings import with_one_spelling
from skel.tables.cells.style import Style
from skel.tables.cells.text import every, filled_lines, first_row
from skel.tables.dates import MOMENT
from skel.tables.files import read_utf8, with_line_feeds
from skel.tables.levels import MISSING, recode
from skel.tables.memory import require_dense_room
from skel.tables.options import ReadOptions
from skel.tables.problems import CellError, DataError, counted, quoted
from skel.tables.readers.arff.header import MARK, Attribute, Source, parse_header, prepare
from skel.tables.readers.kinds import Kinds, wanted_kinds
from skel.tables.schema import CATEGORICAL, DATE, NUMERIC, Content, Schema

_DECLARED: dict[str, Content] = {
    "numeric": NUMERIC,
    "nominal": CATEGORICAL,
    "string": CATEGORICAL,
    "date": DATE,
}
_JAVA_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_JAVA_FIELDS = {"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
_JAVA_LETTERS = dict(zip("ydHhmsSaEZXzD", "YdHIMSfpazzZj", strict=True))


class _Rows(NamedTuple):
    lines: NDArray[Any]  # the number of each row's line
    column: Callable[[int], pa.Array]  # its words, and null where a sparse row leaves it out


def read_arff(path: Path, options: ReadOptions, schema: Schema | None) -> dict[str, Any]:
    source = prepare(with_line_feeds(read_utf8(path, options.encoding)).decode())
    attributes = parse_header(source)
    kinds = wanted_kinds([a.name for a in attributes], options, schema, unmodelled=None)
    rows = _split(source, len(attributes))
    ready: dict[str, Any] = {}
    cells: dict[str, pa.ChunkedArray] = {}
    text_kinds: Kinds = {}
    try:
        for position, attribute in enumerate(attributes):
            if (name := attribute.name) not in kinds:
                continue
            words, kind = rows.column(position), kinds[name] or _DECLARED[attribute.kind]
            if attribute.kind == "nominal" and kind == CATEGORICAL:
                ready[name] = _nominal(source, attribute, words, options)
            elif attribute.pattern and kind == DATE:
                ready[name] = _dates(attribute, _texts(source, attribute, words), options)
            else:
                cells[name], text_kinds[name] = _texts(source, attribute, words), kind
        parsed = parse_columns(path, cells, text_kinds, Style.of(options)._replace(decimal="."))
    except CellError as error:
        raise DataError(f"line {rows.lines[error.row]}: {error.cause}") from None
    ready |= with_one_spelling(path, parsed, options, schema)
    return {name: ready[name] for name in kinds}


def _split(source: Source, width: int) -> _Rows:
    """Cut the rows into words. As in Weka, a comma is only another blank."""
    first_line = source.header.count("\n") + 1
    texts, lines = filled_lines(source.data.replace(",", " ").encode(), first_line)
    if not len(lines):
        raise DataError("the table has a header but no rows")
    is_sparse = np.zeros(len(lines), bool)
    if "{" in source.data or "}" in source.data:
        if (row := first_row(pc.match_substring_regex(texts, r"[^{].*\{[^{}]*\}$"))) is not None:
            raise DataError(
                f"line {lines[row]} ends with a weight in braces; put the weights in a column of "
                "their own, and name it with --weights"
            )
        is_sparse = pc.match_substring_regex(texts, r"^\{.*\}$").to_numpy(False)
        texts = pc.replace_substring_regex(texts, r"^\{\s*(.*?)\s*\}$", r"\1")
    by_row = pc.ascii_split_whitespace(pc.if_else(pc.equal(texts, ""), None, texts))
    lengths, words = pc.list_value_length(by_row).fill_null(0).to_numpy(), by_row.flatten()
    if (ragged := np.where(is_sparse, lengths % 2, lengths != width)).any():
        row = int(ragged.argmax())
        wanted = "pairs of an index and a value" if is_sparse[row] else f"{width:,}"
        raise DataError(
            f"line {lines[row]} has {counted(int(lengths[row]), 'value')}, not {wanted}"
        )
    if is_sparse.any():
        return _Rows(lines, _sparse_columns(words, lengths, is_sparse, width, lines))
    return _Rows(lines, lambda position: every(words, position, len(words), width))


def _sparse_columns(
    words: pa.Array, lengths: NDArray[Any], is_sparse: NDArray[Any], width: int, lines: NDArray[Any]
) -> Callable[[int], pa.Array]:
    n_rows = len(lines)
    require_dense_room(n_rows, width)
    rows = np.repeat(np.arange(n_rows), lengths)
    positions = np.arange(len(words)) - np.repeat(lengths.cumsum() - lengths, lengths)
    is_index = is_sparse[rows] & (positions % 2 == 0)
    at_index = np.flatnonzero(is_index)
    indices = words.take(at_index)
    digits = pc.and_(pc.ascii_is_decimal(indices), pc.less(pc.binary_length(indices), 10))
    positions[at_index + 1] = pc.if_else(digits, indices, str(width)).cast(pa.int64()).to_numpy()
    entries = np.flatnonzero(~is_index)
    entries = entries[np.argsort(positions[entries], kind="stable")]
    rows, positions = rows[entries], positions[entries]
    if len(entries) and positions[-1] >= width:
        line = lines[rows[positions >= width].min()]
        raise DataError(f"line {line}: an index must be a whole number from 0 to {width - 1:,}")
    if (twice := (np.diff(rows) == 0) & (np.diff(positions) == 0)).any():
        at = twice.argmax()
        raise DataError(f"line {lines[rows[at]]} has index {positions[at]} twice")
    bounds = np.searchsorted(positions, np.arange(width + 1))

    def column(position: int) -> pa.Array:
        own, taken = slice(bounds[position], bounds[position + 1]), np.full(n_rows, -1)
        taken[rows[own]] = entries[own]
        return words.take(pa.array(taken, mask=taken < 0))

    return column


def _distinct(
    source: Source, attribute: Attribute, words: pa.Array
) -> tuple[NDArray[Any], list[str | None]]:
    """Give codes, and the text of each; None is unknown. A value left out is the first, or 0."""
    coded = words.dictionary_encode(null_encoding="encode")
    codes, texts = coded.indices.to_numpy(), []
    left_out = "0" if attribute.kind == "numeric" else next(iter(attribute.levels), None)
    for code, word in enumerate(coded.dictionary.to_pylist()):
        try:
            texts.append(left_out if word is None else None if word == "?" else source.text(word))
        except DataError as error:
            raise CellError(int(np.argmax(codes == code)), str(error)) from None
    return codes, texts


def _texts(source: Source, attribute: Attribute, words: pa.Array) -> pa.ChunkedArray:
    if attribute.kind == "numeric" and not pc.any(pc.match_substring(words, MARK)).as_py():
        return pa.chunked_array([words.fill_null("0").cast(pa.string())])
    codes, texts = _distinct(source, attribute, words)
    return pa.chunked_array([pa.array(texts, pa.string()).fill_null("?").take(codes)])


def _nominal(source: Source, attribute: Attribute, words: pa.Array, options: ReadOptions) -> Any:
    codes, texts = _distinct(source, attribute, words)
    position: dict[str | None, int] = {level: code for code, level in enumerate(attribute.levels)}
    position.update(dict.fromkeys([None, *options.missing], MISSING))
    for code, text in enumerate(texts):
        if text not in position:
            raise CellError(
                int(np.argmax(codes == code)),
                f"{quoted([text])} is not a declared value of {attribute.name!r}, which has "
                f"{quoted(attribute.levels)}",
            )
    positions = [position[text] for text in texts]
    return categorical(recode(codes, positions, len(attribute.levels)), attribute.levels)


def _dates(attribute: Attribute, cells: pa.ChunkedArray, options: ReadOptions) -> NDArray[Any]:
    texts = pd.Series(cells, dtype="str")
    known = ~texts.isin(["?", *options.missing])
    try:
        form = _JAVA_FIELD.sub(_strptime_field, attribute.pattern or "")
        dates = pd.to_datetime(texts.where(known), format=form, errors="coerce", utc=True)
    except (KeyError, ValueError, re.error):
        raise DataError(f"cannot read dates of the form {attribute.pattern!r}") from None
    if (wrong := (known & dates.isna()).to_numpy()).any():
        row = int(wrong.argmax())
        raise CellError(row, f"{quoted([texts[row]])} is not a date like {attribute.pattern!r}")
    return dates.to_numpy(MOMENT)


def _strptime_field(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0].strip("'").replace("%", "%%")
    return _JAVA_FIELDS.get(found[0]) or f"%{_JAVA_LETTERS[found[1]]}"
