"""Levels that are one level, typed in several ways."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.cells.text import texts_of
from skel.tables.levels import FEW_LEVELS, listed, recode
from skel.tables.options import ReadOptions
from skel.tables.problems import counted, quoted, warn
from skel.tables.schema import Level, Schema

_LETTERS_OF_AN_ALPHABET = 6  # so many letters in both cases are no slips of typing


def with_one_spelling(
    path: Path, columns: dict[str, Any], options: ReadOptions, schema: Schema | None
) -> dict[str, Any]:
    """Merge the text levels that differ only in case or spacing, or spell them as a model does."""
    known = {column.name: column.levels for column in schema or ()}

    def respelled(name: str, values: Any) -> Any:
        if not isinstance(values, pd.Categorical) or options.keep_case:
            return values
        if schema is None:
            return _merged(f"{path}: column {name!r}", values)
        return _as_in(known.get(name, ()), values)

    return {name: respelled(name, values) for name, values in columns.items()}


def folded(text: str) -> str:
    """Leave out what typing changes: case, spacing and the way that accents are composed."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def twins(levels: Iterable[str], loosely: bool = False) -> list[list[str]]:
    """Group the levels that are spelled alike; `loosely`, also but for a full stop or a font."""
    spellings: dict[str, list[str]] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", level).removesuffix(".") if loosely else level
        spellings.setdefault(folded(key), []).append(level)
    return [group for group in spellings.values() if len(group) > 1]


def merging_note(place: str, groups: list[list[str]], first_kept: str) -> str:
    more = f", and likewise for {counted(len(groups) - 1, 'other level')}" * (len(groups) > 1)
    return (
        f"{place}: took {quoted(groups[0])} for one level, {quoted([first_kept])}{more}; pass "
        "--keep-case if they differ"
    )


def _as_in(known: tuple[Level, ...], values: pd.Categorical) -> pd.Categorical:
    texts = [level for level in known if isinstance(level, str)]
    if not texts or set(texts).issuperset(listed(values.categories)):
        return values
    by_fold = {folded(text): text for text in texts}
    if len(by_fold) < len(texts):  # case tells the model's levels apart
        return values
    return _renamed(values, lambda level: by_fold.get(folded(level), level))


def _renamed(values: pd.Categorical, rename: Callable[[str], str]) -> pd.Categorical:
    codes, levels = pd.factorize(values.categories.map(rename), sort=True)
    codes = recode(values.codes, codes, len(levels))
    return pd.Categorical.from_codes(codes, levels, validate=False)


def _merged(place: str, values: pd.Categorical) -> pd.Categorical:
    levels = values.categories
    if _all_differ(texts_of(values)):
        return values
    groups = twins(levels.tolist())
    if sum(len(group[0]) == 1 for group in groups) >= _LETTERS_OF_AN_ALPHABET:
        warn(f"{place} has letters in both cases, such as {quoted(groups[0])}, kept apart")
        return values
    if groups:
        rows = pd.Series(np.bincount(values.codes[values.codes >= 0]), levels).to_dict()
        usual = {level: max(group, key=rows.__getitem__) for group in groups for level in group}
        warn(merging_note(place, groups, usual[groups[0][0]]))
        values = _renamed(values, lambda level: usual.get(level, level))
    if alike := twins(values.categories.tolist(), loosely=True):
        warn(f"{place} has {quoted(alike[0])}, which count as separate levels")
    return values


def _all_differ(levels: pa.Array) -> bool:
    """Rule twins out by folding all the levels at once, and more loosely than `twins` does."""
    if len(levels) <= FEW_LEVELS:
        keys = _bare("\0".join(levels.to_pylist())).split("\0")
        return len(set(keys)) == len(keys)
    as_list = pa.LargeListArray.from_arrays([0, len(levels)], levels)
    text = pc.binary_join(as_list, pa.scalar("\0", levels.type))[0].as_py()
    if (bare := _bare(text)) == text:
        return True
    many_keys = pc.split_pattern(pa.array([bare], levels.type), "\0").flatten()
    return len(many_keys.unique()) == len(many_keys)


def _bare(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).replace(".", "")
