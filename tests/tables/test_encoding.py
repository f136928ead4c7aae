from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import skel
from skel.tables import (
    CATEGORICAL,
    Column,
    DataError,
    check_weights,
    encode,
    encode_as,
    encode_classes,
    encode_classes_as,
    numeric_target,
)

WORDS = ["pear", None, "apple", "pear", "é", "Zed"]


def decoded(table, position=0):
    levels = table.schema[position].levels
    return [None if code < 0 else levels[code] for code in table.columns[position]]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x0": WORDS}),
        pd.DataFrame({"x0": WORDS}, dtype=object),
        pd.DataFrame({"x0": WORDS}, dtype="string[python]"),
        pd.DataFrame({"x0": WORDS}, dtype=pd.ArrowDtype(pa.string())),
        pd.concat([pd.DataFrame({"x0": WORDS[:3]}), pd.DataFrame({"x0": WORDS[3:]})]),
        pl.DataFrame({"x0": WORDS}),
        pl.DataFrame({"x0": WORDS}, schema={"x0": pl.Categorical}).lazy(),
        pa.table({"x0": WORDS}),
        dd.from_pandas(pd.DataFrame({"x0": WORDS}), npartitions=3),
        dd.from_pandas(pd.DataFrame({"x0": WORDS}), npartitions=3).astype("category"),
        [[word] for word in WORDS],
    ],
)
def test_text_has_sorted_levels_in_every_container(X):
    table = encode(X)
    assert table.schema == (Column("x0", CATEGORICAL, ("Zed", "apple", "pear", "é")),)
    assert decoded(table) == WORDS


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"c": pd.Categorical(["b", None, "z"], ["z", "unused", "b"])}),
        pl.DataFrame({"c": ["b", None, "z"]}, schema={"c": pl.Enum(["z", "unused", "b"])}),
    ],
)
def test_declared_levels_are_kept(X):
    table = encode(X)
    assert table.schema[0].levels == ("z", "unused", "b")
    assert table.columns[0].tolist() == [2, -1, 0]


@pytest.mark.parametrize("dtype", ["str", object, "U"])
@pytest.mark.parametrize("n_levels", [3, 127, 128, 129, 40_000])
def test_long_text_columns_decode_to_themselves(dtype, n_levels):
    words = np.array([f"w{i}" for i in range(n_levels)], dtype=object)
    cells = words[np.random.default_rng(0).permutation(120_000).reshape(-1, 2) % n_levels]
    with skel.threads(2):
        table = encode(cells.astype("U") if dtype == "U" else pd.DataFrame(cells, dtype=dtype))
    assert [decoded(table, 0), decoded(table, 1)] == cells.T.tolist()


def test_numbers_and_codes_are_not_copied():
    matrix = np.ones((5, 3), np.float32)
    assert all(np.shares_memory(column, matrix) for column in encode(matrix).columns)
    frame = pd.DataFrame({"n": np.arange(4), "c": pd.Categorical(list("abab"))})
    numbers, codes = encode(frame).columns
    assert np.shares_memory(numbers, frame["n"].to_numpy())
    assert np.shares_memory(codes, frame["c"].array.codes)


@pytest.mark.parametrize(
    "column",
    [
        pd.array([1, None, 3], dtype="Int32"),
        pd.array([1, None, 3], dtype="int64[pyarrow]"),
        pd.arrays.SparseArray([1, np.nan, 3]),
        np.array([1, pd.NA, 3.0], dtype=object),
        np.array([Decimal(1), None, Decimal(3)]),
        np.array([1, np.nan, 3], np.float16),
    ],
)
def test_kinds_of_number(column):
    table = encode(pd.DataFrame({"n": column}))
    assert table.schema == (Column("n"),)
    np.testing.assert_array_equal(table.columns[0], [1, np.nan, 3])
    assert table.columns[0].dtype == np.float64


def test_truth_values_intervals_and_mixed_lists():
    frame = pd.DataFrame(
        {
            "plain": [True, False],
            "nullable": pd.array([True, None], dtype="boolean"),
            "binned": pd.cut([1, 3], [0, 2, 4]),
        }
    )
    levels = [column.levels for column in encode(frame).schema]
    assert levels == [(False, True), (True,), ("(0, 2]", "(2, 4]")]
    assert encode([[1.5, "a"], [2, "b"]]).n_levels == [None, 2]


def test_dropped_rows_supply_no_level():
    frame = pd.DataFrame({"s": ["a", "b", "c"], "n": [1.0, np.inf, 2.0]})
    assert encode(frame, rows=np.array([0, 2])).schema[0].levels == ("a", "c")
    target, codes = encode_classes(["x", None, "y"], 3, rows=np.array([0, 2]))
    assert (target.levels, codes.tolist()) == (("x", "y"), [0, 1])


def test_a_schema_is_matched_by_name_and_counts_unseen_levels():
    schema = encode(pd.DataFrame({"n": [1], "c": ["red"]})).schema
    table = encode_as(pd.DataFrame({"c": ["Red", "red", None, "Red"], "id": 0, "n": 2}), schema)
    assert table.columns[1].tolist() == [-1, 0, -1, -1]
    assert table.unseen == {"c": {"Red": 2}}
    with pytest.raises(DataError, match=r"no column named 'n'; is 'N' meant\?"):
        encode_as(pd.DataFrame({"c": ["red"], "N": [1]}), schema)


@pytest.mark.parametrize(
    ("levels", "values", "codes"),
    [
        ((1, 2), ["2", "1.0", "x"], [1, 0, -1]),
        (("1", "2"), [2.0, np.nan, 1.0], [1, -1, 0]),
        ((False, True), ["TRUE", "false"], [1, 0]),
        (("07", "7"), ["7", "007"], [1, -1]),
        ((" a", " b"), ["b"], [1]),
    ],
)
def test_levels_match_across_text_and_numbers(levels, values, codes):
    table = encode_as(pd.DataFrame({"c": values}), (Column("c", CATEGORICAL, levels),))
    assert table.columns[0].tolist() == codes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: encode(np.array([[0, 1], [2, -np.inf]])), "'x1' is infinite in row 2"),
        (lambda: encode(pd.DataFrame([[1, 2]], columns=["a", "a"])), "more than one column"),
        (lambda: encode(pd.DataFrame({"a": []})), "no rows"),
        (lambda: encode_as([["1"], ["two"]], (Column("x0"),)), "row 2 has 'two'"),
        (lambda: encode_classes([0.5, 1.0], 2), "continuous"),
        (lambda: encode_classes(pd.Series([1, None], name="t"), 2), "'t' is missing.*row 2"),
        (lambda: encode_classes([1, 2], 3), "3 and 2"),
        (lambda: numeric_target([1, np.nan], 2), "missing"),
        (lambda: check_weights([1, -1], 2), "row 2: a weight"),
        (lambda: check_weights([0, 0], 2), "every weight is zero"),
    ],
)
def test_errors_name_the_place_and_the_cause(call, message):
    with pytest.raises(DataError, match=message):
        call()


def test_unseen_classes_are_counted():
    target, _ = encode_classes(["a", "b"], 2)
    codes, unseen = encode_classes_as(["b", "b.", "b."], 3, target)
    assert (codes.tolist(), unseen) == ([1, -1, -1], {"b.": 2})


def test_any_column_labels_become_names():
    pairs = pd.MultiIndex.from_tuples([("a", "min"), ("a", "max")])
    for labels, names in [(pairs, ["('a', 'min')", "('a', 'max')"]), (["a", None], ["a", "nan"])]:
        table = encode(pd.DataFrame(np.eye(2), columns=labels))
        assert [column.name for column in table.schema] == names


@pytest.mark.parametrize("dtype", [">f8", ">i4", ">U1"])
def test_big_endian_levels_and_classes(dtype):
    values = np.array([3, 1, 3, 2]).astype(dtype)
    native = values.astype(dtype[1:])
    schema = encode(pd.DataFrame({"x0": pd.Categorical(native)})).schema
    assert encode_as(values[:, None], schema).columns[0].tolist() == [2, 0, 2, 1]
    assert encode_classes(values, 4)[1].tolist() == [2, 0, 2, 1]
