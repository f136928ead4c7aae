"""Turn a categorical column into codes and levels, and match those with a model's levels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from skel.tables.schema import Level

MISSING = -1
ALWAYS_MISSING = ("", "?")  # in a file
FEW_LEVELS = 100  # which Python sorts in less time than a call to Arrow takes
_SAMPLE = 1024
_SOME_ROWS = 1 << 16
_TRUTH = {"true": True, "false": False}


class Coded(NamedTuple):
    codes: NDArray[np.signedinteger[Any]]  # MISSING, or a position in `levels`
    levels: tuple[Level, ...]


def plain_levels(values: Iterable[Any]) -> tuple[Level, ...]:
    """Make levels that JSON can hold: what is not text, a number or a truth value becomes text."""
    found = tuple(values)
    return found if {str}.issuperset(map(type, found)) else tuple(map(_plain, found))


def listed(index: pd.Index) -> list[Any]:
    """List a frame's labels or a categorical's levels. For text, Arrow is the quicker."""
    if index.nlevels == 1 and isinstance(index.array, pd.arrays.ArrowStringArray):
        texts = index.array.__arrow_array__()
        if not texts.null_count:
            return list(texts.to_pylist())
    return list(index.tolist())


def _plain(value: Any) -> Level:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    finite = type(value) is float and math.isfinite(value)
    return value if finite or type(value) in (int, bool) else str(value)


def sort_key(level: Level) -> tuple[bool, Level]:
    """Order levels of any type, numbers before text."""
    return isinstance(level, str), level


def number_or_nan(level: Level) -> float:
    try:
        return float(level)
    except ValueError:
        return math.nan


def numeric_marks(missing: Sequence[str]) -> list[float]:
    """Give the marks for an unknown value that are numbers."""
    marks = [number_or_nan(text) for text in missing if text not in ALWAYS_MISSING]
    return [mark for mark in marks if not math.isnan(mark)]


def without_marks(numbers: NDArray[Any], missing: Sequence[str]) -> NDArray[Any]:
    """Blank the numbers, such as -999, that are marks for an unknown value."""
    marks = numeric_marks(missing)
    return np.where(np.isin(numbers, marks), np.nan, numbers) if marks else numbers


def recode(codes: NDArray[Any], new_codes: Any, n_levels: int) -> NDArray[Any]:
    """Replace each code `c` with `new_codes[c]`, in the narrowest type. MISSING stays."""
    lookup = np.empty(len(new_codes) + 1, np.min_scalar_type(-n_levels - 1))
    lookup[:-1], lookup[-1] = new_codes, MISSING
    recoded = np.empty(len(codes), lookup.dtype)
    for start in range(0, len(codes), _SOME_ROWS):  # numpy widens the codes, so few at a time
        rows = slice(start, start + _SOME_ROWS)
        recoded[rows] = lookup.take(codes[rows])
    return recoded


def one_chunk(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def from_dictionary(column: pa.ChunkedArray) -> tuple[NDArray[Any], pa.Array]:
    """Return the codes and the dictionary of a dictionary-encoded Arrow column."""
    whole = one_chunk(column)
    indices = whole.indices
    if not pa.types.is_signed_integer(indices.type):
        indices = indices.cast(pa.int32())
    if indices.null_count:
        indices = indices.fill_null(MISSING)
    return indices.to_numpy(), whole.dictionary


def distinct_texts(column: pa.ChunkedArray) -> tuple[NDArray[Any], pa.Array]:
    """Give codes into the texts of a column. Those of a dictionary that no row has are null."""
    codes, texts = from_dictionary(column.dictionary_encode())
    if isinstance(column.type, pa.DictionaryType):
        is_used = np.zeros(len(texts) + 1, bool)
        for some in (codes[:_SOME_ROWS], codes[_SOME_ROWS:]):  # the first mostly have them all
            if not is_used[:-1].all():
                is_used[some] = True
        texts = pc.if_else(is_used[:-1], texts, None)
    return codes, texts


def in_sorted_order(
    columns: Sequence[NDArray[Any]], texts: pa.Array, sizes: Sequence[int]
) -> list[tuple[NDArray[Any], pa.Array]]:
    """Recode each column by its sorted, distinct texts, and give those. A null text is MISSING.

    `texts` holds those of all the columns, end to end, and `sizes` counts them by column.
    """
    ranks = pc.rank(texts, tiebreaker="dense").to_numpy().view(np.int64) - 1
    owners = np.repeat(np.arange(len(sizes)), sizes)
    is_null = texts.is_null().to_numpy(False)
    owners[is_null] = len(sizes)  # nulls rank last
    if len(sizes) > 1:  # rank by column, and then by text
        ranks = np.unique(owners * len(texts) + ranks, return_inverse=True)[1]
    examples = np.empty(ranks.max(initial=-1) + 1, np.intp)
    examples[ranks] = np.arange(len(ranks))
    levels = texts.take(examples)
    bounds = owners[examples].searchsorted(np.arange(len(sizes) + 1))  # of each column's levels
    new_codes = np.split(np.where(is_null, MISSING, ranks - bounds[owners]), np.cumsum(sizes)[:-1])
    # Copies, since Arrow would write some of a slice's neighbours to a file with it.
    own_levels = [
        pa.concat_arrays([levels.slice(start, stop - start)])
        for start, stop in itertools.pairwise(bounds.tolist())
    ]
    return [
        (recode(codes, new, len(own)), own)
        for codes, new, own in zip(columns, new_codes, own_levels, strict=True)
    ]


def code_text(column: pa.ChunkedArray) -> Coded:
    """Code Arrow text by its sorted levels."""
    codes, texts = distinct_texts(column)
    if len(texts) <= FEW_LEVELS and not texts.null_count:
        return _by_sorted_levels(codes, texts.to_pylist())
    [(codes, levels)] = in_sorted_order([codes], texts, [len(texts)])
    return Coded(codes, tuple(levels.to_pylist()))


def code_array(values: NDArray[Any]) -> Coded:
    """Code an array of any type by its sorted levels."""
    if values.dtype.kind == "U":
        return code_text(pa.chunked_array([pa.array(values)]))
    if values.dtype.kind in "iu" and _are_small(values):
        positions = values.astype(np.intp, copy=False)
        occurs = np.bincount(positions) > 0
        numbers = tuple(occurs.nonzero()[0].tolist())
        return Coded(recode(positions, occurs.cumsum() - 1, len(numbers)), numbers)
    codes, distinct = _factorize(values)
    return _by_sorted_levels(codes, plain_levels(distinct))


def _by_sorted_levels(codes: NDArray[Any], found: Sequence[Level]) -> Coded:
    levels = tuple(sorted(set(found), key=sort_key))
    return Coded(recode(codes, _positions(found, levels), len(levels)), levels)


def _are_small(whole: NDArray[Any]) -> bool:
    """Tell whether numbers can be counted in a short array, which is quicker than hashing."""
    return bool(len(whole) and 0 <= np.bitwise_or.reduce(whole) < _SAMPLE)


def _factorize(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    if values.dtype != object or not _repeats_objects(values):
        native = values.astype(values.dtype.newbyteorder("="), copy=False)  # as pandas needs
        return pd.factorize(native, size_hint=_SAMPLE)
    # Most text columns point at a few objects many times, and addresses hash faster than text.
    by_address, addresses = pd.factorize(_addresses(values), size_hint=_SAMPLE)
    examples = np.empty(len(addresses), np.intp)
    examples[by_address] = np.arange(len(values))
    codes, distinct = pd.factorize(values[examples])
    return recode(by_address, codes, len(distinct)), distinct


def _addresses(objects: NDArray[Any]) -> NDArray[np.intp]:
    return np.frombuffer(objects.tobytes(), np.intp)


def _repeats_objects(values: NDArray[Any]) -> bool:
    return len(values) > _SAMPLE and len(pd.unique(_addresses(values[:_SAMPLE]))) < _SAMPLE // 4


def _positions(found: Sequence[Level], levels: Sequence[Level]) -> list[int]:
    position = {level: code for code, level in enumerate(levels)}
    return [position.get(level, MISSING) for level in found]


def match_levels(column: Coded, levels: tuple[Level, ...]) -> tuple[NDArray[Any], dict[Level, int]]:
    """Code a column by other `levels`. Return the codes, and the rows of each unseen level."""
    if column.levels is levels or column.levels == levels:
        return column.codes, {}
    positions = _positions(column.levels, levels)
    if MISSING in positions:
        _match_other_spellings(column.levels, levels, positions)
    unseen = {}
    if MISSING in positions:
        rows = np.bincount(column.codes[column.codes >= 0], minlength=len(positions)).tolist()
        found = zip(column.levels, positions, rows, strict=True)
        unseen = {level: count for level, code, count in found if code == MISSING and count}
    return recode(column.codes, positions, len(levels)), unseen


def _match_other_spellings(
    found: Sequence[Level], levels: Sequence[Level], positions: list[int]
) -> None:
    """Fill gaps in `positions`: a file's "7" is a frame's 7, but the text "07" is not "7"."""
    texts = {_spaced(level): code for code, level in enumerate(levels) if isinstance(level, str)}
    values: dict[Level, int] = {v: code for code, v in enumerate(levels) if not isinstance(v, str)}
    meanings = None
    for index, level in enumerate(found):
        if positions[index] != MISSING:
            continue
        code = texts.get(_spaced(str(level)), MISSING)
        if code == MISSING and not isinstance(level, str):
            meanings = meanings or {meaning(text): code for text, code in texts.items()}
            code = meanings.get(level, MISSING)
        elif code == MISSING and values:
            code = values.get(meaning(str(level)), MISSING)
        positions[index] = code


def _spaced(text: str) -> str:
    """Space text as the readers of files do."""
    return text.strip().replace("\u00a0", " ")


def meaning(text: str) -> Level:
    """The number or truth value that text spells, or else the text."""
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return _TRUTH.get(text.strip().lower(), text)
