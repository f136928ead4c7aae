"""Pieces of files give the schema, the rows and the errors of the file as a whole."""

import csv
import gc
import io
import re
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import skel
from skel.tables import DataError, DataWarning, encode
from skel.tables.options import ReadOptions
from skel.tables.partitioned.loading import load
from skel.tables.partitioned.parts import Request
from skel.tables.partitioned.pieces.text import text_pieces

REQUEST = Request(classes=True, bytes_per_cell=8)


def loaded(source, target=None):
    return load(source, target, None, REQUEST)


def assert_same_table(table, frame):
    """`frame` has its target last."""
    expected, rows = encode(frame), table.gather()
    assert (*table.schema, table.target.name) == (*expected.schema[:-1], frame.columns[-1])
    assert table.n_missing() == expected.n_missing()[:-1]
    for found, wanted in zip(rows.columns, expected.columns[:-1], strict=True):
        np.testing.assert_array_equal(found, wanted)
    assert [table.target.levels[code] for code in rows.target] == frame.iloc[:, -1].tolist()


def write_files(folder, *texts):
    for at, text in enumerate(texts):
        (folder / f"{at}.csv").write_text(text)
    return folder


QUOTED = st.text('a,"\n ', max_size=5).map(lambda text: '"' + text.replace('"', '""') + '"')
BARE = st.sampled_from(["", "a", '5" disk', 'a""'])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(QUOTED | BARE, QUOTED | BARE), min_size=5, max_size=60),
    st.integers(8, 300),
    st.sampled_from(["\n", "\r\n"]),
)
def test_text_is_cut_only_between_rows(tmp_path_factory, rows, n_bytes, end):
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    text = "".join(f"{a},1,{b}{end}" for a, b in [("x", "y"), *rows])
    path.write_bytes(text.encode())
    pieces = text_pieces(path, ReadOptions(separator=",", header_line=1), n_bytes)
    runs = [text[piece.start : piece.start + piece.n_bytes] for piece in pieces]
    found = [row for run in runs for row in csv.reader(io.StringIO(run, newline=""))]
    assert found == list(csv.reader(io.StringIO(text, newline="")))[1:]
    assert max(map(len, runs)) < 2 * n_bytes + 60


@pytest.mark.parametrize(
    ("saving", "reading"),
    [
        ({}, {}),
        ({"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"}, {}),
        ({"quoting": csv.QUOTE_ALL, "encoding": "cp1252"}, {"encoding": "cp1252"}),
        ({"lineterminator": "\r", "quoting": csv.QUOTE_NONNUMERIC}, {}),
        ({"header": False}, {"header_line": 0}),
    ],
)
def test_one_large_csv_file(saving, reading, table, tmp_path, small_pieces):
    table["town"] = table.town.replace({"Ely": "Élan,\nvital"})
    table.to_csv(tmp_path / "rows.csv", index=False, **saving)
    parts = loaded(skel.open_table(tmp_path / "rows.csv", **reading))
    assert len(parts.parts) > 3
    assert_same_table(parts, skel.read_table(tmp_path / "rows.csv", **reading))


@pytest.mark.parametrize(("name", "encoding"), [("t.csv.gz", "utf-8"), ("t.csv", "utf-16")])
def test_a_file_that_cannot_be_cut_is_copied(name, encoding, table, tmp_path, small_pieces):
    table.to_csv(tmp_path / name, index=False, encoding=encoding)
    files = skel.open_table(tmp_path / name)
    parts, copy = loaded(files), files.pieces()[0].copy.path
    assert len(parts.parts) > 3
    assert_same_table(parts, skel.read_table(tmp_path / name))
    assert copy.exists()
    del files, parts
    gc.collect()
    assert not copy.parent.exists()
    table.loc[554, "x"] = np.inf
    table.to_csv(tmp_path / name, index=False, encoding=encoding)
    with pytest.raises(
        DataError, match=f"^{re.escape(str(tmp_path / name))}: line 556: column 'x'"
    ):
        loaded(tmp_path / name)


def test_one_large_c45_file(tmp_path, small_pieces):
    (tmp_path / "t.names").write_text("yes, no.\nx: continuous.\nshade: red, blue, unused.\n")
    lines = (
        f"{at}, {['red', 'blue', '?'][at // 300]}, {['no', 'yes'][at // 500]}" for at in range(900)
    )
    (tmp_path / "t.data").write_text("\n".join(lines))
    parts = loaded(tmp_path / "t.data")
    assert len(parts.parts) > 3 and parts.target.levels == ("yes", "no")
    assert_same_table(parts, skel.read_table(tmp_path / "t.data"))


@pytest.mark.parametrize("group_rows", [25, 600])
def test_one_large_parquet_file(group_rows, table, tmp_path, small_pieces):
    table["tone"] = pd.Categorical(table.tone, ["low", "mid", "high", "unused"])
    table.index = table.index * 2 + np.arange(600) % 2  # which is saved as a column
    table.to_parquet(tmp_path / "rows.parquet", row_group_size=group_rows)
    parts = loaded(tmp_path / "rows.parquet")
    assert len(parts.parts) > 2
    assert_same_table(parts, table)


def test_keys_in_folder_names_are_columns(table, tmp_path):
    table = table.sort_values(["town", "count"])[["town", "count", "x", "label"]]
    table.to_parquet(tmp_path / "t", partition_cols=["town", "count"], index=False)
    assert_same_table(loaded(tmp_path / "t"), table.astype({"count": "category"}))
    parts = loaded(skel.open_table(tmp_path / "t/*/*/*.parquet", numeric="count", ignore="town"))
    assert_same_table(parts, table.drop(columns="town"))


@pytest.mark.parametrize(
    "cells",
    [
        (["", "?"], ["1.5", "2"]),
        (["NA", "NA"], ["1", "2"]),
        (["NA", "NA"], ["red", "blue"]),
        (["", ""], ["red", "blue"]),
        (["1234", "5678"], ["0123", "1234"]),
        (["2", "3", "3"], ["5more", "5more", "2"]),
        (["", ""], ["", ""]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_files_that_disagree_about_a_kind(cells, order, tmp_path):
    runs = ["".join(f"{at},{cell},k\n" for at, cell in enumerate(run)) for run in cells[::order]]
    (tmp_path / "whole.txt").write_text("id,v,y\n" + "".join(runs))
    write_files(tmp_path, *("id,v,y\n" + run for run in runs))
    assert_same_table(loaded(tmp_path / "*.csv"), skel.read_table(tmp_path / "whole.txt"))


def test_classes_that_are_numbers_in_one_file_only(tmp_path):
    table = loaded(write_files(tmp_path, "x,y\n1,1\n2,2\n", "x,y\n3,1\n4,many\n5,many\n"))
    assert table.target.levels == ("1", "2", "many")
    assert table.gather().target.tolist() == [0, 1, 0, 2, 2]


def test_columns_match_by_name(tmp_path):
    table = loaded(write_files(tmp_path, "a,b,y\n1,2,k\n", "", "y,b,a\nk,4,3\n"), "y")
    assert [column.tolist() for column in table.gather().columns] == [[1, 3], [2, 4]]


def test_dask_categories_get_one_vocabulary(table, dask_frame):
    frame = dask_frame(table, [100, 100, 400]).astype({"town": "category", "label": "category"})
    assert_same_table(loaded(frame, "label"), table)


def test_each_partition_is_read_once(table):
    reads = []

    def read(start):
        reads.append(start)
        return table.iloc[start : start + 200]

    frame = dd.from_map(read, [0, 200, 400], meta=table.iloc[:0])
    parts = load(frame[["x", "town"]], frame.label, frame["count"] + 1, REQUEST)
    assert parts.sum(lambda block: len(block.target)) == 600
    sizes = [len(block.target) for block in parts.blocks(150)]
    assert sum(sizes) == 600 and max(sizes) <= 150
    assert sorted(reads) == [0, 200, 400]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a,b,y\n1,2,k\n", "a,y\n1,k\n"], r"1\.csv has no column 'b', which .*0\.csv has"),
        (["a,y\n1,k\n", "y,a\nk,1\n"], r"the last column is 'y' in .*0\.csv, but 'a' in"),
        (["a,y\n1,k\n", "a,y\n1,k\n2,\n"], r"1\.csv: the target 'y' is missing .* row 2"),
        (["a,y\n", "a,y\n"], "the table has no rows"),
        ([], "holds no Parquet or CSV file"),
        (
            ["a,y\n" + "".join(f"{at},k\n" for at in range(9)), "a,y\nnil,k\nnil,k\n"],
            r"1\.csv: column 'a' has 'nil', but holds numbers elsewhere",
        ),
    ],
)
def test_errors_name_the_file(texts, message, tmp_path):
    with pytest.raises(DataError, match=message):
        loaded(write_files(tmp_path, *texts))


def test_errors_deep_in_a_file_give_its_own_line(runtime, table, tmp_path, small_pieces):
    lines = table.to_csv(index=False).splitlines(keepends=True)
    lines[555] = "1,2\n"
    (tmp_path / "rows.csv").write_text("".join(lines))
    with pytest.raises(DataError) as caught:
        loaded(tmp_path / "rows.csv")
    expected = f"{tmp_path / 'rows.csv'}: line 556 has 2 fields, but the header on line 1 has 6"
    assert str(caught.value) == expected
    table.loc[554, "x"] = np.inf
    table.to_parquet(tmp_path / "rows.parquet", row_group_size=50)
    with pytest.raises(DataError, match=r"rows\.parquet: row 555: column 'x' is infinite"):
        loaded(tmp_path / "rows.parquet")


def test_a_warning_on_the_workers_reaches_the_caller_once(on_dask, table, tmp_path, small_pieces):
    table.to_csv(tmp_path / "rows.csv")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        loaded(tmp_path / "rows.csv")
    assert [str(each.message) for each in caught] == [
        f"{tmp_path / 'rows.csv'}: left out the first column, which has no name, as row labels"
    ]


@pytest.mark.filterwarnings("ignore:.*notes below")
def test_only_the_last_piece_of_a_file_can_end_in_notes(tmp_path):
    rows = "".join(f"a,{n},y\n" * 60 + "Note: data,,\n" for n in range(40))
    (tmp_path / "t.csv").write_text(f"item,n,label\n{rows}a,1,y\nSource: ONS,,\n")
    pieces = skel.open_table(tmp_path / "t.csv").pieces(most_bytes=375)
    assert sum(len(piece.read(None)) for piece in pieces) == 40 * 61 + 1
    assert any(piece.read(None)["item"].iloc[-1] == "Note: data" for piece in pieces)


def test_the_totals_of_a_file_in_pieces_are_left_out(tmp_path):
    (tmp_path / "t.csv").write_text("item,n\n" + "a,2\n" * 6000 + "Total,12000\n")
    pieces = skel.open_table(tmp_path / "t.csv").pieces(most_bytes=8000)
    with pytest.warns(UserWarning, match="holds the totals"):
        assert [len(piece.read(None)) for piece in pieces] == [2000] * 3
