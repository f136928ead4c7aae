"""From a user's table to a matrix of numbers: indicators for categories, means for gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lasso.arrays import Floats, Indices, Mask, Matrix
from lasso.inputs.matrices import as_numbers, frame_numbers, require_finite
from skel import tables
from skel.tables import NUMERIC, Column, DataError, Schema

if TYPE_CHECKING:
    from skel.tables import SparseLayout, Table

VALUE, MISSING = -2, -1  # what a term holds, if not the indicator of a level
MAX_INDICATORS = 5_000_000
_CHUNK_ENTRIES = 1 << 17
_SPARSE_BELOW = 0.25  # the share of a matrix that must be filled for it to be stored dense


@dataclass(frozen=True, eq=False)
class Features:
    """The terms of a linear model, which are the columns of its matrix, and where they come from.

    A model of an array or a sparse matrix has no schema: its terms are the columns as they are.
    """

    sources: Indices  # by term: its column of the input
    codes: Indices  # by term: VALUE, MISSING or the code of a level
    schema: Schema = ()
    fills: Floats | None = None  # by column of the schema: the training mean
    layout: SparseLayout | None = None  # of the LIBSVM file that the model was fitted to

    @classmethod
    def plain(cls, n_columns: int, schema: Schema = (), fills: Floats | None = None) -> Features:
        """One term for each column."""
        return cls(np.arange(n_columns), np.full(n_columns, VALUE), schema, fills)

    @classmethod
    def of_totals(cls, schema: Schema, totals: list[Floats]) -> Features:
        """Choose a table's terms from its `column_totals`."""
        codes, fills = zip(*map(_terms, schema, totals), strict=True)
        _limit_indicators(schema, [len(own) for own in codes])
        sources = np.repeat(np.arange(len(codes)), [len(own) for own in codes])
        return cls(sources, np.concatenate(codes), schema, np.array(fills))

    @property
    def n_columns(self) -> int:
        return len(self.schema) or self.sources.size

    @property
    def column_names(self) -> list[str]:
        if self.schema:
            return [column.name for column in self.schema]
        first = self.layout.index_base if self.layout else 0
        return [f"x{first + j}" for j in range(self.n_columns)]

    @property
    def names(self) -> list[str]:
        """The terms' names, such as `age`, `age is missing` and `town=York`."""
        columns = self.column_names

        def name(source: int, code: int) -> str:
            if code < 0:
                return columns[source] + (" is missing" if code == MISSING else "")
            return f"{columns[source]}={self.schema[source].levels[code]}"

        return list(map(name, self.sources.tolist(), self.codes.tolist()))

    @cached_property
    def is_plain(self) -> bool:
        """Whether the terms are the columns themselves, all of them ordinary numbers."""
        is_one_each = self.sources.size == self.n_columns
        return is_one_each and all(column == Column(column.name) for column in self.schema)

    def plain_frame(self, X: Any) -> Matrix | None:
        """A frame as a matrix of the terms, gaps aside, if it needs no encoding."""
        matrix = frame_numbers(X) if self.is_plain else None
        is_same = matrix is not None and list(map(str, X.columns.tolist())) == self.column_names
        return matrix if is_same else None

    def read(self, X: Any, owner: str) -> Table | Matrix:
        """Check new rows, and give them as a table of the schema or as a matrix of the terms."""
        is_floats = isinstance(X, np.ndarray) and X.dtype.kind == "f"
        if self.schema and not sparse.issparse(X) and not (is_floats and self.is_plain):
            table = tables.encode_as(X, self.schema, owner=owner)
            if is_floats and any(table.n_missing()):
                require_finite(np.asarray(X))
            table.report_unseen()
            return table
        matrix = as_numbers(X)
        if matrix.shape[1] != self.n_columns or (self.codes != VALUE).any():
            raise DataError(
                f"X has {matrix.shape[1]} features, but {owner} is expecting "
                f"{self.n_columns} features as input" + (", in a frame" if self.schema else "")
            )
        return matrix

    def times(self, table: Table, coef: Floats) -> Floats:
        """Give `expand(table) @ coef`, without making that matrix."""
        scores = np.zeros((table.n_rows, *coef.shape[1:]))
        if (is_value := self.codes == VALUE).any():
            self._add_numbers(table, is_value, coef, scores)
        bounds = np.searchsorted(self.sources, np.arange(self.n_columns + 1)).tolist()
        for column, codes, *span in zip(
            self.schema, table.columns, bounds, bounds[1:], strict=False
        ):
            if column.kind != NUMERIC:
                effects = np.zeros((len(column.levels) + 1, *coef.shape[1:]))  # missing comes last
                effects[self.codes[slice(*span)]] = coef[slice(*span)]
                scores += effects[codes]
        return scores

    def _add_numbers(self, table: Table, is_value: Mask, coef: Floats, scores: Floats) -> None:
        """Add the numeric columns' share, a few rows at a time so that they stay in the cache."""
        assert self.fills is not None
        sources, is_flag = self.sources[is_value], self.codes == MISSING
        if_missing = np.zeros((self.n_columns, *coef.shape[1:]))
        if_missing[self.sources[is_flag]] = coef[is_flag]
        slopes, columns = coef[is_value], [table.columns[j] for j in sources.tolist()]
        if_missing = if_missing[sources] + (slopes.T * self.fills[sources]).T
        height = max(_CHUNK_ENTRIES // sources.size, 1024)
        for top in range(0, table.n_rows, height):
            rows = slice(top, top + height)
            chunk = np.array([values[rows] for values in columns], np.float64).T
            if (gaps := np.isnan(chunk)).any():
                chunk[gaps] = 0
                scores[rows] += gaps @ if_missing
            scores[rows] += chunk @ slopes

    def expand(self, table: Table) -> Matrix:
        """The matrix of the terms, which is sparse if most of it is indicators."""
        n_rows, n_terms = table.n_rows, self.sources.size
        bounds = np.searchsorted(self.sources, np.arange(self.n_columns + 1))
        # A column of the table fills at most two slots of each row; a term of -1 leaves one empty.
        slots = (
            slot
            for j, values in enumerate(table.columns)
            for slot in self._slots(j, values, np.arange(bounds[j], bounds[j + 1]))
        )
        if self.n_columns < _SPARSE_BELOW * n_terms:
            return _sparse_matrix(list(slots), n_rows, n_terms)
        matrix, rows = np.zeros((n_rows, n_terms + 1), order="F"), np.arange(n_rows)
        for terms, values in slots:
            matrix[rows if np.ndim(terms) else slice(None), terms] = values
        return matrix[:, :-1]

    def _slots(self, j: int, values: NDArray, terms: Indices) -> list[tuple[Any, Any]]:
        """Pairs of a term and a value, each either one for all rows or one for each."""
        assert self.fills is not None
        if self.schema[j].kind != NUMERIC:
            term_of = np.full(len(self.schema[j].levels) + 1, -1, np.int32)  # missing comes last
            term_of[self.codes[terms]] = terms
            return [(term_of[values], 1.0)]
        missing = np.isnan(values)
        flags = [(np.where(missing, term, -1), 1.0) for term in terms[1:]]
        return [(terms[0], np.where(missing, self.fills[j : j + 1], values)), *flags]


def learn_features(frame: Any, sample_weight: Any) -> tuple[Features, Matrix]:
    """Find the terms of a frame, and encode it. Rows of no weight add no terms."""
    if (matrix := frame_numbers(frame)) is not None:
        weights = row_weights(sample_weight, len(matrix))
        with np.errstate(invalid="ignore", over="ignore"):
            means = np.einsum("i,ij->j", weights, matrix)
        if np.isfinite(means).all():
            schema = tuple(Column(str(name)) for name in frame.columns.tolist())
            return Features.plain(len(schema), schema, means), matrix
    table = tables.encode(frame)
    weights = row_weights(sample_weight, table.n_rows)
    pairs = zip(table.schema, table.columns, strict=True)
    features = Features.of_totals(table.schema, [column_totals(*pair, weights) for pair in pairs])
    return features, features.expand(table)


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Checked weights that add up to 1."""
    if sample_weight is None:
        return np.full(n_rows, 1 / n_rows)
    weights = tables.check_weights(sample_weight, n_rows)
    weights = weights / weights.max()
    return weights / weights.sum()


def column_totals(column: Column, values: NDArray, weights: Floats) -> Floats:
    """The weight of the gaps; then that of each level, or that of the numbers and their sum."""
    if column.kind != NUMERIC:
        totals = np.bincount(values.astype(np.intp) + 1, weights, len(column.levels) + 1)
        return totals.astype(float)
    gaps = np.isnan(values)
    return np.array(
        [weights[gaps].sum(), weights[~gaps].sum(), weights @ np.where(gaps, 0, values)]
    )


def _terms(column: Column, totals: Floats) -> tuple[list[int], float]:
    """The codes of a column's terms, and the number that fills its gaps."""
    if column.kind == NUMERIC:
        missing, known, total = totals.tolist()
        return [VALUE, MISSING] if missing else [VALUE], total / known if known else 0.0
    codes = np.flatnonzero(totals[1:]).tolist()
    words = [str(column.levels[code]).lower() for code in codes[:3]]
    if sorted(words) == ["false", "true"]:  # a truth value is an indicator already
        codes = [codes[words.index("true")]]
    return codes + [MISSING] * bool(totals[0]), 0.0


def _limit_indicators(schema: Schema, n_terms: list[int]) -> None:
    by_column = {c.name: n for c, n in zip(schema, n_terms, strict=True) if c.kind != NUMERIC}
    if (total := sum(by_column.values())) > MAX_INDICATORS:
        widest = max(by_column, key=by_column.__getitem__)
        raise DataError(
            f"the categories need {total:,} indicator columns, and the limit is "
            f"{MAX_INDICATORS:,}; {widest!r} needs {by_column[widest]:,}: if it is an ID, leave it "
            "out (--ignore)"
        )


def _sparse_matrix(slots: list[tuple[Any, Any]], n_rows: int, n_terms: int) -> Matrix:
    terms, values = np.empty((len(slots), n_rows), np.int32), np.empty((len(slots), n_rows))
    for k, slot in enumerate(slots):
        terms[k], values[k] = slot
    stored = ((terms >= 0) & (values != 0)).T
    bounds = np.concatenate([[0], np.cumsum(stored.sum(axis=1))])
    return sparse.csr_array((values.T[stored], terms.T[stored], bounds), (n_rows, n_terms))
