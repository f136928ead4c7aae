"""Tell a column of categories from one of numbers or dates that has a few mistakes in it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from skel.tables.cells.numbers import ANY_NUMBER, MINUS, NUMBER_WITH, SPACERS
from skel.tables.cells.style import Style, without_gaps
from skel.tables.cells.text import any_match, matching, start_with_letters
from skel.tables.levels import MISSING
from skel.tables.problems import CellError, quoted

NUMBERS_PER_STRAY = 5  # with so many distinct numbers for each word, the words are mistakes
ROWS_PER_STRAY = 20

_MAYBE_AN_AMOUNT = "^[^A-Za-z]*[0-9][^A-Za-z]*($|[eE][-+0-9]| )"
_AMOUNT = (
    rf"^[(+{MINUS}-]?\p{{Sc}}? ?-?\p{{Nd}}[\p{{Nd}}.,{SPACERS}]*( ?[%\p{{Sc}}]| \pL{{1,3}}|-)?\)?$"
)


class Words(NamedTuple):
    """A column as codes into its distinct texts."""

    name: str
    codes: NDArray[Any]
    levels: pa.Array

    def rows_by_level(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes != MISSING], minlength=len(self.levels))

    def first_row(self, level: int) -> int:
        return int(np.argmax(self.codes == level))

    def stray_error(
        self, content: str, is_stray: NDArray[Any], remedy: str, certain: bool
    ) -> CellError:
        """Show the levels that are not `content`. It is `certain` if a user or a model says so."""
        name, codes, levels = self
        row = int(np.append(is_stray, False)[codes].argmax())
        shown = quoted(
            list(dict.fromkeys([levels[codes[row]].as_py(), *levels.filter(is_stray).to_pylist()]))
        )
        if certain:
            return CellError(
                row, f"column {name!r} should hold {content}, but has {shown}; {remedy}"
            )
        remedy += f"; if these are categories, pass --categorical {name!r}"
        return CellError(row, f"column {name!r} holds {content}, but also {shown}; {remedy}")


def refuse_stray_words(column: Words, style: Style, *, certain: bool) -> None:
    """Raise if a column that did not read as numbers was meant to."""
    if not (certain or _may_hold_amounts(column.levels)):
        return  # the other patterns are slow to compile
    present = without_gaps(column.levels, style)
    amounts = matching(present, _AMOUNT) | matching(present, ANY_NUMBER)
    if not (certain or amounts.any()):
        return
    rows = column.rows_by_level()
    by_mark = (matching(present, NUMBER_WITH[mark]) for mark in style.decimal or ".,")
    numbers = max(by_mark, key=lambda at: rows[at].sum())
    valid = present.is_valid().to_numpy(False)
    words = valid & ~numbers
    measured = _are_measured(numbers & matching(present, "[.,]"), words)
    meant = measured or are_strays(rows, numbers, words) or _are_amounts(rows, amounts, valid)
    if not (certain or meant):
        return
    remedy = "correct that, or declare a mark for unknown values with --missing"
    if (words & matching(present, ANY_NUMBER)).any():
        remedy = "write them all with one decimal mark, which --decimal can name"
    elif not (words & ~amounts).any():
        remedy = "write plain numbers, without units, brackets or currency signs"
    raise column.stray_error("numbers", words, remedy, certain)


def _may_hold_amounts(levels: pa.Array) -> bool:
    return not start_with_letters(levels) and any_match(levels, _MAYBE_AN_AMOUNT)


def are_strays(rows: NDArray[Any], numbers: NDArray[Any], words: NDArray[Any]) -> bool:
    """Tell a few words among numbers from a scale such as 2, 3, 4, 5more."""
    n_numbers, n_words = rows[numbers].sum(), rows[words].sum()
    rare = n_words <= max(1, n_numbers // ROWS_PER_STRAY) and n_numbers > n_words
    return bool(rare or numbers.sum() >= NUMBERS_PER_STRAY * words.sum())


def _are_measured(fractions: NDArray[Any], words: NDArray[Any]) -> bool:
    """Tell whether most levels are fractions, as in readings with many such as <0.5 among them."""
    return bool(fractions.sum() > max(words.sum(), 5))


def _are_amounts(rows: NDArray[Any], amounts: NDArray[Any], valid: NDArray[Any]) -> bool:
    """Tell prices or percentages from a few categories such as 10%, 20% and 50%."""
    enough = 4 if rows[amounts].max(initial=0) == 1 else 10  # categories repeat
    return bool(amounts.sum() >= max(enough, 0.9 * valid.sum()))
