"""One table, saved in every way, through both commands."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import os
import sys
import threading
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import c45.cli
import lasso.cli
import skel
from lasso.inputs import features
from skel.tables import DataError, DataWarning, read_table, storage

pytestmark = pytest.mark.filterwarnings("always::skel.tables.DataWarning")


def make_table(n=60):
    rng = np.random.default_rng(0)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D")
    town = rng.choice(["Bath", "Orléans, FR", "York"], n)
    price = rng.integers(0, 40_000, n) / 8
    sold = (day > "2024-05-01") & ((price < 2500) | (town == "York"))
    table = {"day": day, "town": town, "price": price, "sold": np.where(sold, "yes", "no")}
    return pd.DataFrame(table).assign(price=np.where(np.arange(n) == 3, np.nan, price))


TABLE = make_table()


def csv(table=TABLE, encoding="utf-8", **settings):
    return table.to_csv(index=False, **settings).encode(encoding)


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets:
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(file)
    return file.getvalue()


def zipped(*contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return file.getvalue()


def arff(row):
    header = (
        "@relation t\n@attribute day date yyyy-MM-dd\n@attribute town {Bath,'Orléans, FR',York}\n"
        "@attribute price real\n@attribute sold {no,yes}\n@data\n"
    )
    rows = [row.format(*cells) for cells in TABLE.itertuples(index=False)]
    return (header + "\n".join(rows).replace("nan", "?")).encode()


ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
GROUPED = TABLE.assign(price=TABLE["price"].map("{:,}".format, na_action="ignore"))
SHOUTED = TABLE.assign(town=TABLE["town"].where(TABLE.index % 9 > 0, TABLE["town"].str.upper()))
SAVED = {
    "german.csv": csv(sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
    "american.csv": csv(GROUPED, "utf-8-sig", date_format="%m/%d/%Y", lineterminator="\r\n"),
    "unicode.txt": csv(sep="\t", encoding="utf-16"),
    "titled.csv": b"Sales,,,\n\n" + csv().replace(b"\n", b",\n") + b",,,\n",
    "spaced.csv": csv(sep="|", quoting=1).replace(b"|", b" , "),
    "shouted.csv": csv(SHOUTED),
    "t.csv.gz": gzip.compress(csv()),
    "t.csv.bz2": bz2.compress(csv()),
    "t.csv.xz": lzma.compress(csv()),
    "t.csv.zst": pa.compress(csv(), "zstd", asbytes=True),
    "t.zip": zipped(csv()),
    "t.parquet": SHOUTED.to_parquet(),
    "no-suffix": TABLE.to_parquet(),
    "t.xlsx": workbook(("Notes", [["By us"]]), ("Sales", [[], ["Sales"], *ROWS])),
    "really-text.xls": csv(sep="\t"),
    "t.arff.gz": gzip.compress(arff("{:%Y-%m-%d},'{}',{},{}")),
    "sparse.arff": arff("{{0 {:%Y-%m-%d}, 1 '{}', 2 {}, 3 {}}}"),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clean.csv").write_bytes(csv())

    def run(line, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        command, *words = line.split()
        with skel.serial():
            result = {"c45": c45.cli, "lasso": lasso.cli}[command].main(words)
        captured = capsys.readouterr()
        assert result == status, captured.err
        return captured.err if status else captured.out

    return run


def results(run, name, stdin=b""):
    return (
        json.loads(run(f"c45 fit {name} --json -o tree.json", stdin))["tree"],
        json.loads(run(f"lasso fit {name} --alpha 0.01 --json -o line.json", stdin))[
            "coefficients"
        ],
        run(f"c45 predict tree.json {name} --id day", stdin),
        run(f"lasso predict line.json {name} --id day", stdin),
    )


@pytest.mark.parametrize("name", SAVED)
def test_the_same_tree_coefficients_and_predictions(run, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    clean = results(run, "clean.csv")
    assert "2024-0" in str(clean[0]) and len(clean[1]) > 2
    assert results(run, name) == clean


@pytest.mark.parametrize("name", ["german.csv", "t.csv.gz", "t.parquet", "t.xlsx", "sparse.arff"])
def test_standard_input(run, name):
    assert results(run, "-", SAVED[name]) == results(run, "clean.csv")


def test_a_pipe_may_be_the_test_file(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[csv()], daemon=True)
    writer.start()
    assert json.loads(run("c45 fit clean.csv --test pipe --json"))["test"]["rows"] == len(TABLE)
    assert "only one file" in run("c45 fit - --test -", status=1)


def test_compressed_c45_files_find_each_other(run, tmp_path):
    (tmp_path / "t.names").write_text("a, b.\nx: continuous.\n")
    for suffix in ("data", "test"):
        (tmp_path / f"t.{suffix}.gz").write_bytes(gzip.compress(b"1, a\n2, b\n" * 4))
    assert json.loads(run("c45 fit t.data.gz -u --json"))["pruned"]["test_errors"] == 0
    assert "is an input" in run("c45 fit t.data.gz -o t.names", status=1)


def test_libsvm_columns_come_from_the_model(run, tmp_path):
    (tmp_path / "train").write_text("1 0:1 2:5\n-1 1:2\n" * 3)
    (tmp_path / "score").write_text("1 1:2\n")
    for command in ("c45 fit", "lasso fit --logistic --alpha 0.01"):
        run(f"{command} train -o m.json")
        assert run(f"{command.split()[0]} predict m.json score") == "prediction\n-1\n"
    schema = skel.tables.encode(read_table(tmp_path / "train")).schema
    assert read_table(tmp_path / "score", schema=schema).iloc[0].tolist() == [0, 2, 0, 1]


def test_a_weight_counts_as_repeated_rows(run, tmp_path):
    weights = np.arange(len(TABLE)) % 3 + 1
    whole = TABLE.fillna(0)
    (tmp_path / "weighed.csv").write_bytes(csv(whole.assign(w=weights)))
    (tmp_path / "repeated.csv").write_bytes(csv(whole.loc[whole.index.repeat(weights)]))
    tree = json.loads(run("c45 fit weighed.csv --weights w --json"))["tree"]
    assert tree == json.loads(run("c45 fit repeated.csv --json"))["tree"]


def test_both_reports_say_that_the_last_column_is_the_target(run):
    for command in ("c45 fit", "lasso fit --alpha 0.01"):
        assert "last column" in run(f"{command} clean.csv")
        assert "last column" not in run(f"{command} clean.csv --target sold")
        assert "holds dates" in run(f"{command} clean.csv --target day", status=1)


def test_outputs_are_what_their_names_say(run, tmp_path):
    run("c45 fit clean.csv -o m.json.gz")
    run("c45 predict m.json.gz clean.csv -o out.csv.gz")
    written = gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode()
    assert written == run("c45 predict m.json.gz clean.csv")
    assert "written as CSV" in run("c45 predict m.json.gz clean.csv -o out.xlsx", status=1)


def test_parts_agree_on_spellings_and_dates(run, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/1.csv").write_bytes(csv(TABLE[:30]))
    late = TABLE[30:].assign(town=TABLE["town"].str.upper(), sold=TABLE["sold"].str.title())
    (tmp_path / "parts/2.csv.gz").write_bytes(gzip.compress(csv(late)))
    assert results(run, "parts") == results(run, "clean.csv")
    (tmp_path / "parts/3.csv").write_bytes(csv(TABLE.assign(day=45_000)))
    assert "'day' holds dates in" in run("c45 fit parts", status=1)


def test_too_many_indicators_are_refused(run, monkeypatch):
    monkeypatch.setattr(features, "MAX_INDICATORS", 2)
    assert "'town' needs 3" in run("lasso fit clean.csv", status=1)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("name", [n for n in SAVED if n.startswith("t.")])
def test_a_file_cut_short_is_an_error(read, name):
    with pytest.raises(DataError, match=f"{name}: .*(unpack|Parquet|workbook)"):
        read(name, SAVED[name][:-30])


def test_unpacking_stops_before_memory_is_full(read, monkeypatch):
    monkeypatch.setattr(storage, "free_memory", lambda: 10**6)
    monkeypatch.setattr(storage, "_SURELY_FITS", 10**4)
    with pytest.raises(DataError, match="too much to hold"):
        read("t.csv.gz", gzip.compress(b"1,2\n" * 10**6))
    with pytest.raises(DataError, match="holds 2 files"):
        read("t.zip", zipped(csv(), csv()))


def test_a_workbook_of_two_tables_needs_a_sheet(read):
    other = [["zip", "ok", "n"], ["02134", True, "#N/A"], ["10001", False, 0.1 + 0.7]]
    content = workbook(("A", ROWS), ("B", other))
    with pytest.raises(DataError, match="'A', 'B'; choose one with --sheet"):
        read("t.xlsx", content)
    frame = read("t.xlsx", content, sheet="B")
    assert frame.iloc[1].tolist() == ["10001", "False", 0.1 + 0.7]
    assert np.isnan(frame["n"][0])


def test_numbers_typed_as_text_do_not_change_real_ones(read):
    frame = read("t.xlsx", workbook(("A", [["a", "b", "c"], [" 0,5", "2.500", 1.234]])))
    assert frame.iloc[0].tolist() == [0.5, 2500, 1.234]


def test_a_sheets_numbers_are_exact_and_its_durations_are_days(read):
    numbers = [0.1, -1e-7, 1e22, 10.05, 100, 0]
    rows = [[x, -0.0 if x else "none", dt.timedelta(hours=36)] for x in numbers]
    frame = read("t.xlsx", workbook(("A", [["x", "zero", "days"], *rows])), categorical="zero")
    assert frame["x"].tolist() == numbers
    assert frame["zero"].tolist() == ["0"] * 5 + ["none"]
    assert frame["days"].tolist() == [1.5] * 6


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    rows = [[], [None, "town", "n"], [None, "York", 1], [None, None, 2], [None, None, 3]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(("A", rows))))
    book["A"].merge_cells("B3:B4")
    book.save(file := io.BytesIO())
    assert read("t.xlsx", file.getvalue())["town"].cat.codes.tolist() == [0, 0, -1]


def test_a_fault_in_a_sheet_names_its_row(read):
    rows = [[], ["n", "c"], *[[n, "a\nb"] for n in range(9)], ["#DIV/0!", "a"]]
    with pytest.raises(DataError, match=r"line 12: .*'#DIV/0!'"):
        read("t.xlsx", workbook(("A", rows)))


def test_parquet_keeps_its_types_unless_told_otherwise(read):
    table = pa.table(
        {
            "code": ["1", "2", "?"],
            "n": [10, None, -999],
            "ok": [True, None, False],
            "size": pa.array(["S", "L", "S"]).dictionary_encode(),
            "day": [dt.date(2024, 1, 1)] * 3,
            "tags": [[1], [], [2]],
        }
    )
    parquet.write_table(table, file := io.BytesIO())
    with pytest.raises(DataError, match="'tags' holds lists"):
        read("t.parquet", file.getvalue())
    frame = read("t.parquet", file.getvalue(), ignore="tags", missing="-999")
    assert [column.content[0] for column in skel.tables.encode(frame).schema] == list("cnccd")
    assert frame.isna().sum().tolist() == [1, 2, 1, 0, 0]
    assert list(frame["size"].cat.categories) == ["S", "L"]
    assert read("t.parquet", file.getvalue(), schema=())["code"].tolist() == ["1", "2", "?"]
    frame = read("t.parquet", file.getvalue(), ignore="tags", numeric="code", categorical="n")
    assert frame["code"].sum() == 3 and list(frame["n"].cat.categories) == [-999, 10]


def test_damaged_text_in_parquet_is_an_error(read):
    content = TABLE.to_parquet(compression=None).replace("é".encode(), b"\xc33")
    with pytest.raises(DataError, match=r"damaged.*'town'.*UTF8"):
        read("t.parquet", content)


def test_the_index_of_a_saved_frame_is_no_attribute(read):
    with pytest.warns(DataWarning, match="left out 'day'"):
        assert list(read("t.parquet", TABLE.set_index("day").to_parquet())) == list(TABLE)[1:]


def test_parquet_text_has_only_the_levels_that_occur(tmp_path):
    coded = pa.DictionaryArray.from_arrays([2, None, 1], ["unused", " b", "a"])
    parquet.write_table(pa.table({"c": coded}), tmp_path / "t.parquet", store_schema=False)
    column = read_table(tmp_path / "t.parquet")["c"]
    assert (list(column.cat.categories), column.cat.codes.tolist()) == (["a", "b"], [0, -1, 1])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_frame_that_was_read_can_be_edited(tmp_path, name):
    days = pd.to_datetime(["2024-01-01", "2024-01-02"]).as_unit("us")
    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, 1.5], "d": days})
    getattr(frame, f"to_{name[2:]}")(tmp_path / name, index=False)
    read = read_table(tmp_path / name)
    read.iloc[0] = frame.iloc[0] = frame.iloc[1]
    pd.testing.assert_frame_equal(read, frame)
