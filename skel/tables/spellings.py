"""Levels that are one level, typed in several ways."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skel.tables.levels import folded, recode
from skel.tables.problems import counted, quoted, warn

_MANY_LEVELS = 10_000
_LETTERS_OF_AN_ALPHABET = 6  # so many letters in both cases are no slips of typing


def with_one_spelling(path: Path, columns: dict[str, Any], keep_case: bool) -> dict[str, Any]:
    """Merge the levels of text columns that differ only in case or spacing, and say so."""
    return {
        name: _merged(f"{path}: column {name!r}", values, keep_case)
        if isinstance(values, pd.Categorical)
        else values
        for name, values in columns.items()
    }


def twins(levels: Iterable[str], full_stops: bool = False) -> list[list[str]]:
    """Group the levels that are spelled alike."""
    spellings: dict[str, list[str]] = {}
    for level in levels:
        spellings.setdefault(folded(level).removesuffix("." * full_stops), []).append(level)
    return [group for group in spellings.values() if len(group) > 1]


def merging_note(place: str, groups: list[list[str]], first_kept: str) -> str:
    more = f", and likewise for {counted(len(groups) - 1, 'other level')}" * (len(groups) > 1)
    return (
        f"{place}: took {quoted(groups[0])} for one level, {quoted([first_kept])}{more}; pass "
        "--keep-case if they differ"
    )


def _merged(place: str, values: pd.Categorical, keep_case: bool) -> pd.Categorical:
    levels = values.categories
    if keep_case or (len(levels) > _MANY_LEVELS and _all_differ(levels)):
        return values
    groups = twins(levels.tolist())
    if sum(len(group[0]) == 1 for group in groups) >= _LETTERS_OF_AN_ALPHABET:
        warn(f"{place} has letters in both cases, such as {quoted(groups[0])}, kept apart")
        return values
    if groups:
        rows = pd.Series(np.bincount(values.codes[values.codes >= 0]), levels).to_dict()
        usual = {level: max(group, key=rows.__getitem__) for group in groups for level in group}
        warn(merging_note(place, groups, usual[groups[0][0]]))
        codes, levels = pd.factorize(levels.map(lambda level: usual.get(level, level)), sort=True)
        codes = recode(values.codes, codes, len(levels))
        values = pd.Categorical.from_codes(codes, levels, validate=False)
    if stopped := twins(levels.tolist(), full_stops=True):
        warn(f"{place} has {quoted(stopped[0])}, which count as separate levels")
    return values


def _all_differ(levels: pd.Index) -> bool:
    """Pass over a column of IDs at Arrow's speed."""
    plain = pc.utf8_lower(pc.replace_substring(pa.array(levels), "  ", " "))
    return len(plain.unique()) == len(levels)
