"""One schema for parts that each found their own."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import skel
from skel.tables.cells.spellings import merging_note, twins
from skel.tables.cells.strays import NUMBERS_PER_STRAY, ROWS_PER_STRAY
from skel.tables.cells.style import MISSING_AMONG_NUMBERS
from skel.tables.files import FileError
from skel.tables.levels import MISSING, Coded, code_array, match_levels, number_or_nan, sort_key
from skel.tables.partitioned.parts import Part, Survey
from skel.tables.problems import quoted, warn
from skel.tables.schema import CATEGORICAL, NUMERIC, Column, Kind, Level

Spellings = dict[str, dict[Level, Level]]  # by column: what to call each level


def require_same_columns(surveys: Sequence[Survey]) -> None:
    first = surveys[0]
    names = {column.name for column in first.schema}
    for other in surveys:
        if other.target.name != first.target.name:
            raise FileError(
                f"the last column is {first.target.name!r} in {first.place}, but "
                f"{other.target.name!r} in {other.place}; name the target"
            )
        if odd := names.symmetric_difference(column.name for column in other.schema):
            name = min(odd)
            has, lacks = (first, other) if name in names else (other, first)
            raise FileError(f"{lacks.place} has no column {name!r}, which {has.place} has")


def require_dates_throughout(surveys: Sequence[Survey]) -> None:
    dated = {column.name: each for each in surveys for column in each.schema if column.is_date}
    for survey in surveys if dated else ():
        for column, n_missing in zip(survey.schema, survey.n_missing, strict=True):
            is_filled = _has_values(column) if column.levels else n_missing < survey.n_rows
            if column.name in dated and is_filled and not column.is_date:
                raise FileError(
                    f"column {column.name!r} holds dates in {dated[column.name].place}, but not "
                    f"in {survey.place}; pass --date or --categorical {column.name!r}"
                )


def usual_spellings(surveys: list[Survey], path: Path) -> Spellings:
    """Give one spelling to a level that parts spell differently. Twins within a part stay apart."""
    vocabularies: dict[str, dict[tuple[Level, ...], None]] = {}
    for survey in surveys:
        for column in (*survey.schema, survey.target):
            vocabularies.setdefault(column.name, {})[column.levels] = None
    usual: Spellings = {}
    for name, found in vocabularies.items():
        texts = [[level for level in levels if isinstance(level, str)] for levels in found]
        groups = twins(dict.fromkeys(itertools.chain(*texts))) if len(found) > 1 else []
        if groups and not any(map(twins, texts)):
            usual[name] = {level: group[0] for group in groups for level in group}
            warn(merging_note(f"{path}: column {name!r}", groups, groups[0][0]))
    return usual


def respelled(survey: Survey, spellings: Spellings) -> Survey:
    def column(own: Column) -> Column:
        usual = spellings.get(own.name)
        return replace(own, levels=tuple(usual.get(v, v) for v in own.levels)) if usual else own

    if not spellings:
        return survey
    return survey._replace(schema=tuple(map(column, survey.schema)), target=column(survey.target))


def columns_by_name(surveys: Sequence[Survey]) -> dict[str, list[Column]]:
    """Give each column as every part found it, in the order of the first part."""
    found: dict[str, list[Column]] = {}
    for survey in surveys:
        for column in survey.schema:
            found.setdefault(column.name, []).append(column)
    return found


def disputed(surveys: Sequence[Survey]) -> list[str]:
    """Name the columns that hold numbers in some parts and categories in others."""
    with_numbers = {
        column.name
        for survey in surveys
        for column, n_missing in zip(survey.schema, survey.n_missing, strict=True)
        if column.kind == NUMERIC and n_missing < survey.n_rows
    }
    found = columns_by_name(surveys)
    return [name for name in found if name in with_numbers and any(map(_has_values, found[name]))]


class _Tally(NamedTuple):
    place: str
    n_distinct: int = 0  # numbers
    n_numbers: int = 0  # rows
    n_words: int = 0
    words: Sequence[Level] = ()


def refuse_stray_words(parts: skel.Blocks, names: list[str]) -> None:
    """Raise if a disputed column is one of numbers, but for a few words."""
    for name in names:
        tallies: list[_Tally] = skel.map(_tally, over=parts)(name)
        words = sorted({word for tally in tallies for word in tally.words}, key=sort_key)
        few = max(tally.n_distinct for tally in tallies) >= NUMBERS_PER_STRAY * len(words)
        rare = sum(tally.n_numbers - ROWS_PER_STRAY * tally.n_words for tally in tallies) >= 0
        if words and (few or rare):
            place = next(tally.place for tally in tallies if tally.words)
            raise FileError(
                f"{place}: column {name!r} has {quoted(words)}, but holds numbers elsewhere; "
                "correct that, or declare a mark for unknown values with --missing; if these are "
                f"categories, pass --categorical {name!r}"
            )


def _tally(part: Part, name: str) -> _Tally:
    assert part.rows is not None
    at = [column.name for column in part.survey.schema].index(name)
    column, values = part.survey.schema[at], part.rows.columns[at]
    if column.kind == NUMERIC:
        known = values[~np.isnan(values)]
        return _Tally(part.survey.place, len(np.unique(known)), len(known))
    codes = [code for code, level in enumerate(column.levels) if _is_word(level)]
    words = [column.levels[code] for code in codes]
    return _Tally(part.survey.place, n_words=int(np.isin(values, codes).sum()), words=words)


def merged(found: Sequence[Column], has_numbers: bool, sort: bool = False) -> Column:
    """Merge one column of all the parts. A part in which it is empty has no say in its kind."""
    name, vocabularies = found[0].name, list(dict.fromkeys(c.levels for c in found if c.levels))
    if has_numbers or not vocabularies:
        kind: Kind = NUMERIC if any(c.kind == NUMERIC for c in found) else CATEGORICAL
        return Column(name, kind, is_date=any(c.is_date for c in found))
    levels = list(dict.fromkeys(itertools.chain.from_iterable(vocabularies)))
    if len(vocabularies) > 1:
        levels = _without_other_spellings(levels)
    # Levels that were declared keep their order, which settles ties.
    if sort or all(list(each) == sorted(each, key=sort_key) for each in vocabularies):
        levels.sort(key=sort_key)
    return Column(name, CATEGORICAL, tuple(levels))


def conformed(values: NDArray[Any], own: Column, wanted: Column) -> NDArray[Any]:
    """Put one part's column into the terms of the whole table."""
    if wanted.kind == NUMERIC:
        return values if own.kind == NUMERIC else np.full(len(values), np.nan)
    coded = code_array(values) if own.kind == NUMERIC else Coded(values, own.levels)
    return match_levels(coded, wanted.levels)[0]


def _without_other_spellings(levels: list[Level]) -> list[Level]:
    """One part's 7 is another's "7"."""
    texts = tuple(level for level in levels if isinstance(level, str))
    values = tuple(level for level in levels if not isinstance(level, str))
    if not (texts and values):
        return levels
    codes, _ = match_levels(Coded(np.arange(len(values)), values), texts)
    spelled = set(itertools.compress(values, codes != MISSING))
    return [level for level in levels if level not in spelled]


def _has_values(column: Column) -> bool:
    return any(level not in MISSING_AMONG_NUMBERS for level in column.levels)


def _is_word(level: Level) -> bool:
    return level not in MISSING_AMONG_NUMBERS and bool(np.isnan(number_or_nan(level)))
