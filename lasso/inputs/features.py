"""From a user's table to a matrix of numbers: indicators for categories, means for gaps."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lasso.arrays import Floats, Indices, Matrix
from skel import tables
from skel.store.readonly import is_instance
from skel.tables import NUMERIC, Column, DataError, DataWarning, Schema
from skel.tables.partitioned import is_partitioned
from skel.tables.problems import counted, quoted

if TYPE_CHECKING:
    from skel.tables import SparseLayout, Table

VALUE, MISSING = -2, -1  # what a term holds, if not the indicator of a level
MAX_INDICATORS = 5_000_000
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

    def matrix(self, X: Any, owner: str = "the model") -> Matrix:
        """Encode new rows as the training rows were."""
        if self.schema and not sparse.issparse(X):
            table = tables.encode_as(X, self.schema, owner=owner)
            if not is_frame(X) and any(table.n_missing()) and _is_numeric_array(X):
                require_finite(np.asarray(X))
            _report_unseen(table)
            return self.expand(table)
        matrix = as_numbers(X)
        if matrix.shape[1] != self.n_columns or (self.codes != VALUE).any():
            raise DataError(
                f"X has {matrix.shape[1]} features, but {owner} is expecting "
                f"{self.n_columns} features as input" + (", in a frame" if self.schema else "")
            )
        return matrix

    def expand(self, table: Table) -> Matrix:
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


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") or hasattr(X, "collect_schema")


def is_in_parts(X: Any) -> bool:
    """Whether X is a table that workers must read: a Dask frame, or files."""
    return is_partitioned(X) and not is_dask_array(X)


def is_on_workers(X: Any) -> bool:
    """Whether X is such a table, read and left on a cluster."""
    return is_instance(X, "skel.tables.partitioned.table", "PartitionedTable")


def is_dask_array(X: Any) -> bool:
    return hasattr(X, "dask") and hasattr(X, "chunks")


def as_numbers(X: Any) -> Matrix:
    """Return an array, a sparse matrix or a Dask array of real numbers in two dimensions."""
    if not (sparse.issparse(X) or is_dask_array(X)):
        X = np.ma.filled(X.astype(float), np.nan) if np.ma.is_masked(X) else np.asarray(X)
    if X.dtype.kind == "c":
        raise DataError("Complex data not supported")
    if X.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, not of shape {X.shape}. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    for size, unit in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise DataError(
                f"X has 0 {unit}(s) (shape={X.shape}) while a minimum of 1 is required."
            )
    try:
        return X if X.dtype.kind in "biuf" else X.astype(np.float64)
    except ValueError as error:
        raise DataError(f"{error}: only a frame, and a model of one, may hold text") from None


def require_finite(matrix: Matrix, first_row: int = 0, first_column: int = 0) -> None:
    """Raise an error that names the first NaN or infinity, if there is one."""
    entries = sparse.coo_array(matrix) if sparse.issparse(matrix) else None
    values = matrix if entries is None else entries.data
    if (finite := np.isfinite(values)).all():
        return
    at = np.unravel_index(finite.argmin(), finite.shape)
    row, column = at if entries is None else (entries.row[at], entries.col[at])
    what = "NaN (only in a frame is that a missing value)" if np.isnan(values[at]) else "infinity"
    raise DataError(f"X[{first_row + row}, {first_column + column}] is {what}")


def learn_features(frame: Any, sample_weight: Any) -> tuple[Features, Matrix]:
    """Find the terms of a frame, and encode it. Rows of no weight add no terms."""
    if (matrix := _numbers_of(frame)) is not None:
        weights = row_weights(sample_weight, len(matrix))
        with np.errstate(invalid="ignore", over="ignore"):
            means = np.einsum("i,ij->j", weights, matrix)
        if np.isfinite(means).all():
            schema = tuple(Column(str(name)) for name in frame.columns)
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


def _numbers_of(frame: Any) -> Matrix | None:
    """A pandas frame of plain numbers as one array, which is often a view; else None."""
    if type(frame).__module__.partition(".")[0] != "pandas" or frame.empty:
        return None
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes))
    distinct = len(set(map(str, frame.columns))) == frame.shape[1]
    return frame.to_numpy() if plain and distinct else None


def _is_numeric_array(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind == "f"


def column_totals(column: Column, values: NDArray, weights: Floats) -> Floats:
    """The weight of the gaps; then that of each level, or that of the numbers and their sum."""
    if column.kind != NUMERIC:
        return np.bincount(values.astype(np.intp) + 1, weights, len(column.levels) + 1).astype(
            float
        )
    gaps = np.isnan(values)
    return np.array(
        [weights[gaps].sum(), weights[~gaps].sum(), weights @ np.where(gaps, 0, values)]
    )


def _terms(column: Column, totals: Floats) -> tuple[list[int], float]:
    """The codes of a column's terms, and the number that fills its gaps."""
    if column.kind == NUMERIC:
        missing, known, total = totals.tolist()
        return [VALUE, MISSING] if missing else [VALUE], total / known if known else 0.0
    codes = (np.flatnonzero(totals[1:])).tolist()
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


def _report_unseen(table: Table) -> None:
    for name, rows in table.unseen.items():
        warnings.warn(
            f"column {name!r} has levels that training did not have ({quoted(list(rows))}) in "
            f"{counted(sum(rows.values()), 'row')}; they count as missing",
            DataWarning,
            stacklevel=5,
        )
