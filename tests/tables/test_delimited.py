import io
import re

import numpy as np
import pandas as pd
import pytest

import skel
from skel.tables import (
    CATEGORICAL,
    Column,
    DataError,
    DataWarning,
    encode,
    encode_as,
    read_table,
)
from skel.tables.readers.delimited import layout

CLEAN = "town,price,n,sold\nYork,1234.5,1,yes\nBath,-0.25,,no\nYork,7,3,no\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def test_a_clean_file(read):
    expected = pd.DataFrame(
        {
            "town": pd.Categorical(["York", "Bath", "York"]),
            "price": [1234.5, -0.25, 7],
            "n": [1, np.nan, 3],
            "sold": pd.Categorical(["yes", "no", "no"]),
        }
    )
    pd.testing.assert_frame_equal(read(CLEAN), expected)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("1234.5", "1\u00a0234.5"),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("sold,", "sold"),
        CLEAN.replace("sold", "sold,"),
        "\n \n" + CLEAN.replace("yes\n", "yes\n\n  \n,,,\n,\n") + "\n\n",
        CLEAN.replace(",,", ",?,"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(",1234.5", ', "1,234.5" ').replace(",no", ',  "no"'),
        CLEAN.replace(",,", ", N/A ,"),
        "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in CLEAN.splitlines()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*every field empty")
def test_other_ways_to_save_it_give_the_same_frame(read, saved):
    pd.testing.assert_frame_equal(read(saved), read(CLEAN))


@pytest.mark.parametrize("title", ["Sales\n\n", "Sales,,,\n,,,\n", "Sales, 2024\nBy:,me\n"])
def test_title_rows_are_skipped_with_a_warning(read, title):
    with pytest.warns(DataWarning, match="took line 3 for the header"):
        pd.testing.assert_frame_equal(read(title + CLEAN), read(CLEAN))


def test_an_unnamed_first_column_holds_row_labels(read):
    with pytest.warns(DataWarning, match="row labels"):
        frame = read(read(CLEAN).to_csv())
    pd.testing.assert_frame_equal(frame, read(CLEAN))


def test_words_that_look_missing_are_levels_among_words(read):
    frame = read("region,cover,n\nNA,None,1\nEU,Full,\n,None,3\n")
    assert frame.isna().sum().tolist() == [1, 0, 1]
    assert list(frame["region"].cat.categories) == ["EU", "NA"]
    assert list(frame["cover"].cat.categories) == ["Full", "None"]
    np.testing.assert_array_equal(frame["n"], [1, np.nan, 3])
    np.testing.assert_array_equal(read("n\n1\nNA\n3\n")["n"], [1, np.nan, 3])


def test_a_number_can_mark_unknown_values(read):
    np.testing.assert_array_equal(read("n\n1\n-999.0\n", missing="-999")["n"], [1, np.nan])


def test_an_empty_column_accepts_anything_later(read):
    schema = encode(read("e,n\n,1\n?,2\n")).schema
    with pytest.warns(DataWarning, match="left out 1 row with every field empty"):
        table = encode_as(read("e,n\nz,1\n,\n3.0,2\n", schema=schema), schema)
    assert table.columns[0].tolist() == [-1, -1]


def test_a_no_break_space_is_a_space(read):
    assert read("town,n\nNew\u00a0York,1\nNew York,2\n")["town"].tolist() == ["New York"] * 2


def test_codes_and_scales_are_categories(read):
    frame = read("zip,doors,n\n02134,2,0\n10001,5more,10\n90210,4,0.5\n90210,5more,0\n")
    assert frame["zip"].tolist() == ["02134", "10001", "90210", "90210"]
    assert frame["doors"].tolist() == ["2", "5more", "4", "5more"]
    assert frame["n"].tolist() == [0, 10, 0.5, 0]


def test_another_column_settles_the_decimal_mark(read):
    assert read("a;b\n1,234;0,5\n")["a"].tolist() == [1.234]
    assert read("a;b\n1.234;0,5\n")["a"].tolist() == [1234]
    assert read('a,b\n1.234,"0,5"\n')["a"].tolist() == [1234]
    assert read("a;b\n1.234;0.5\n")["a"].tolist() == [1.234]
    assert read('a,b\n"1,234",0.5\n')["a"].tolist() == [1234]


FEBRUARY = pd.Timestamp("2024-02-01")
NUMBERS = "n,c\n" + "".join(f"{i},a\n" for i in range(1, 13))


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        (NUMBERS + "\nten,b\n", "line 15: .*'n'.*'ten'.*--missing", {"missing": "ten"}, 1),
        (NUMBERS + "ten,b\n", "--categorical", {"categorical": "n"}, "1"),
        (NUMBERS.replace(",a", " kg,a"), "'1 kg'.*units", {"categorical": "n"}, "1 kg"),
        (NUMBERS + "inf,b\n", "line 14: .*infinite.*--missing=inf", {"missing": "inf"}, 1),
        ("n;c\n1,234;a\n", "line 2: '1,234'.*--decimal", {"decimal": ","}, 1.234),
        ("n;c\n1.234;a\n", "line 2: '1.234'.*--decimal", {"decimal": ","}, 1234),
        ("5,a\n6,a\n7,b\n", "line 1 looks like data.*--no-header", {"header_line": 0}, 5),
        ("a,b,c\nn,c\n1,a\n2,b\n", "--header-line", {"header_line": 2}, 1),
        ("n,c\nť,a\n".encode("cp1250"), "neither UTF-8 .*--encoding", {"encoding": "cp1250"}, "ť"),
        ("n,c\né,a\n".encode("utf-16-le"), "--encoding utf-16", {"encoding": "utf-16-le"}, "é"),
        (
            "d,c\n01/02/2024,a\n",
            "line 2: '01/02/2024'.*--date-order",
            {"date_order": "dmy"},
            FEBRUARY,
        ),
        (
            "d,c\n2024-02-01,a\n2024-02-02,a\n2024-02-30,a\n",
            "line 4: .*dates.*'2024-02-30'.*--missing",
            {"missing": "2024-02-30"},
            FEBRUARY,
        ),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(read, content, message, options, first):
    with pytest.raises(DataError, match=f"table.csv: .*{message}"):
        read(content)
    assert read(content, **options).iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,x\n\n2\n3,y\n", "line 4 has 1 field, but the header on line 1 has 2"),
        ("a,b\n1,x\n2,y,z\n3,y\n", "line 3 has 3 fields"),
        ("a,a\n1,x\n", "'a' twice"),
        ("a,,b\n1,2,x\n", "field 2 has a value, but no name"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quotation mark is left open"),
        ('a,b\n1,x\n"2,y\n3,z\n', "line 3 .*quotation mark"),
    ],
)
def test_broken_files(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_levels_that_differ_in_case_or_spacing_take_the_commonest_spelling(read):
    content = "a,b\n1,New York\n2,new  york\n3,Bath\n4,New York\n"
    with pytest.warns(DataWarning, match="for one level, 'New York'; pass --keep-case"):
        frame = read(content)
    assert frame["b"].tolist() == ["New York", "New York", "Bath", "New York"]
    schema = encode(frame).schema
    assert encode_as(read("a,b\n1,BATH\n", schema=schema), schema).columns[1].tolist() == [0]
    schema = encode(read(content, keep_case=True)).schema
    assert schema[1].levels == ("Bath", "New York", "new  york")
    assert encode_as(read("a,b\n1,BATH\n", schema=schema), schema).unseen == {"b": {"BATH": 1}}


def test_a_row_of_totals_is_left_out(read):
    with pytest.warns(DataWarning, match="holds the totals"):
        frame = read(CLEAN + "Total,1241.25,4,\n")
    pd.testing.assert_frame_equal(frame, read(CLEAN))
    assert len(read(CLEAN + "Total,9,1,no\n")) == 4  # a company of that name


def test_a_long_id_keeps_its_digits(read):
    assert read("id,c\n900719925474099301,a\n")["id"][0] == 900719925474099301
    assert read("id,c\n900 719 925 474 099 301,a\n")["id"][0] == 900719925474099301


def test_overlong_lines_are_named(read, monkeypatch):
    with pytest.raises(DataError, match=r"line 1: .*limit"):
        read("x" * 200_000)
    with pytest.raises(DataError, match="a row is longer than 1,048,576 bytes"):
        read(
            "".join(",".join(f"{cell}{k}" for k in range(30)) + "\n" for cell in ("a", "b" * 10**5))
        )
    monkeypatch.setattr(layout, "MAX_ROW_BYTES", 100)
    with pytest.raises(DataError, match="line 1 is longer than the limit of 100 bytes"):
        read("x," * 100)


def test_an_alphabet_keeps_both_cases(read):
    with pytest.warns(DataWarning, match="letters in both cases"):
        assert read("\n".join(["letter", *"abcdefABCDEF"]))["letter"].nunique() == 12


def test_spaces_and_quotes_inside_a_quoted_cell_stay(read):
    assert read('a,b\n"x, ""y""", "p, q"\n5" nail, 2 "z"\n').to_numpy().tolist() == [
        ['x, "y"', "p, q"],
        ['5" nail', '2 "z"'],
    ]


def test_windows_text_is_read_with_a_note(read):
    with pytest.warns(DataWarning, match="Windows-1252"):
        assert read("n,c\ncafé €,1\n".encode("cp1252")).iloc[0, 0] == "café €"


def test_an_empty_line_of_one_column_is_counted(read):
    with pytest.warns(DataWarning, match="left out 1 row"):
        assert len(read("n\n1\n\n3\n\n")) == 2


@pytest.mark.filterwarnings("ignore:.*two-digit years")
@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%S.%f"),
        *("%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M:%SZ", "%Y-%m-%dT%H:%M%z"),
    ],
)
def test_dates_in_any_usual_form(read, form):
    moments = pd.Series(pd.to_datetime(["2024-02-01 00:05", None, "1999-12-31 12:30"]))
    moments = moments if "%M" in form else moments.dt.normalize()
    local = moments.dt.tz_localize("UTC").dt.tz_convert("America/St_Johns")
    written = (local if "%z" in form else moments).dt.strftime(form)
    frame = read(pd.DataFrame({"d": written, "n": 1}).to_csv(index=False))
    pd.testing.assert_series_equal(frame["d"], moments, check_names=False)


def test_another_column_settles_the_order_of_a_date(read):
    assert read("a,b\n01/02/2024,13/02/2024\n")["a"][0] == FEBRUARY
    assert read("a,b\n02/01/2024,02/13/2024\n")["a"][0] == FEBRUARY
    assert read("a,b\n20240201,x\n", date="a")["a"][0] == FEBRUARY
    with pytest.warns(DataWarning, match="'2/13/55' is 2055-02-13"):
        read("a,b\n2/13/55,x\n")


def test_versions_and_sort_codes_are_no_dates(read):
    frame = read("version,code\n1.2.10,40-47-84\n1.3.11,20-00-00\n2.1.12,11-12-13\n")
    assert (frame.dtypes == "category").all()


def test_a_schema_decides_the_kinds(read):
    schema = (Column("code", CATEGORICAL, ("1", "x")), Column("n"))
    frame = read("id,n,code\n1,007,1\n2,NA,1\n", schema=schema)
    assert frame["code"].tolist() == ["1", "1"]
    assert frame["id"].tolist() == ["1", "2"]
    np.testing.assert_array_equal(frame["n"], [7, np.nan])
    with pytest.raises(DataError, match=r"line 2: column 'n'.*'many'"):
        read("n,code\nmany,1\n", schema=schema)


def test_a_file_of_many_blocks_round_trips(read):
    rng = np.random.default_rng(0)
    n = 150_000
    frame = pd.DataFrame(
        {
            "x": np.where(rng.random(n) < 0.01, np.nan, rng.normal(size=n)),
            "late": np.append(np.ones(n - 1), 0.5),
            "word": pd.Categorical([*rng.choice(["a,b", 'say "c"', "d\ne"], n - 1), "A"]),
        }
    )
    with skel.threads(2):
        pd.testing.assert_frame_equal(read(frame.to_csv(index=False)), frame, check_exact=True)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("1,2,a", "1.5,NA,a"),
        ("1,2,a", " NA , 3 ,a"),
        ("1,2,a", ",,"),
        ("1,2,a", "NA,NA,"),
        ("1,2,a", "1,ten,a"),
        ("1,2,a", "1,true,a"),
        ("1,2,a", "1,inf,a"),
        ("1,2,a", "1,2"),
        ("1,,a", "1,2020-01-01,a"),
        ("1,2,a", "1,2, A"),
        ("1,2,a", "1,2,7"),
        ("1,007,a\n1,-5,a", "1,8,a"),
        ("1,2,0.5x", "1,2,"),
        ("1,2020-01-01,a", "1,never,a"),
        ("1,007,a", "1,8,a"),
        ("1.5,2,a", '1,"1,234",a'),
        ("1;2;a", "1.234;2;a"),
        ("1;2;a", "1,5;2;a"),
        ("1,5;2;a", "1;1.234;a"),
        ("1,5;2;a", "1.5;2;a"),
    ],
)
@pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")
def test_an_odd_row_reads_alike_first_or_far_down(read, usual, odd):
    def outcome(rows):
        try:
            frame = read("\n".join(["a;b;c" if ";" in usual else "a,b,c", *rows]))
        except DataError as error:
            return re.sub(r"line \d+|; if that is not the header.*", "", str(error))
        return sorted(map(repr, frame.drop_duplicates().to_dict("records"))), len(frame)

    many = [usual] * 300
    assert outcome([*many, odd, usual]) == outcome([usual, odd, *many])


@pytest.mark.parametrize("code", ["00123", " 07", '"007"'])
def test_one_leading_zero_in_a_large_file_makes_codes(read, code):
    rows = "10001,1.5\n" * 150_000
    frame = read(f"zip,x\n{rows}{code},2\n{rows}")
    assert list(frame["zip"].cat.categories) == [code.strip('" '), "10001"]


def test_hexadecimal_is_no_number(read):
    with pytest.raises(DataError, match="holds numbers, but also '0x1A'"):
        read("n,c\n" + "12,a\n" * 40 + "0x1A,a\n")


@pytest.mark.parametrize(
    "footer",
    [
        "Source: ONS,,,\n",
        "Source: ONS",
        "Source:,ONS,,\n",
        "Source: ONS, 2024\n",
        '"Source: ONS, 2024",,,\n,,,\n',
        "\nProvisional\n",
        "\nNotes:\n1. Prices in pounds\n\n[x],not known\n",
        "Figures may be revised\n",
        ",,,\nFigures may be revised,,,\n",
        "* estimated,,,\n",
        "(3 rows)\n",
        "Total,1241.25,4,\nLast updated: 2024\n",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.filterwarnings("ignore:.*(totals|every field empty)")
def test_notes_below_the_table_are_left_out(read, footer, end):
    with pytest.warns(DataWarning, match="of notes below the table"):
        frame = read((CLEAN + footer).replace("\n", end))
    pd.testing.assert_frame_equal(frame, read(CLEAN))


@pytest.mark.filterwarnings("error")
def test_a_nearly_empty_last_row_is_data_if_it_looks_like_the_others(read):
    assert len(read(CLEAN + "New York,,,\n")) == 4
    assert len(read("film,n,y\nAlien: Covenant,1,a\nUp,2,b\nDune: Part Two,,\n")) == 3
    assert len(read('a,n,y\nx,1,b\n"two\nNote: lines",,\n')) == 2
    assert len(read(CLEAN + "Source: ONS,,,\n", keep_footer=True)) == 4
    with pytest.raises(DataError, match="line 5 has 1 field"):
        read(CLEAN + "Yor")  # a file that is cut short


@pytest.mark.parametrize(
    "last",
    [
        *("Newcastle upon Tyne,,,", "Dune: Part Two,,,", ",,,\nLeeds,,,", "\nLeeds,,,"),
        *("#N/A,,,no", "#4711,7,,", "*Leeds,,,", "Copyright Office,,,", "Note: new,,,no"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*every field empty")
def test_sparse_last_rows_are_kept_for_training_and_scoring(read, last):
    content = f"{CLEAN}{last}\nHull,,,\n,,4,\n"
    assert len(read(content)) == 6
    assert len(read(content, schema=encode(read(CLEAN)).schema)) == 6


@pytest.mark.filterwarnings("ignore:.*every field empty")
def test_text_below_a_column_of_numbers_is_a_note(read):
    rows = "n,x,y\n1,2,a\n2,3,b\n"
    for note in ("Last updated: May,,", ",,\nProvisional,,", "*estimated,,"):
        with pytest.warns(DataWarning, match="of notes below the table"):
            assert read(rows + note)["n"].tolist() == [1, 2]
    for gap in ("#N/A,,", "#N/A,,b", "\nNULL,,"):
        assert len(read(rows + gap)) == 3


def test_a_level_called_sum_does_not_make_a_row_of_totals(read):
    assert len(read("op,change\n" + "sum,1\nmax,-1\n" * 600 + "max,1\nsum,2\n")) == 1202
    assert len(read("op,change\n" + "min,1\nmax,-1\n" * 600 + "max,1\nsum,2\n")) == 1202


@pytest.mark.parametrize("n_before", [1, 40])
@pytest.mark.parametrize(
    ("usual", "mark", "value"),
    [("1,5", "-99,9", 1.5), ("12", ".", 12), ("12", "n.a.", 12), ("1 200", "00", 1200)],
)
def test_a_mark_for_unknown_values_says_nothing_of_the_numbers(read, n_before, usual, mark, value):
    frame = read("n;c\n" + f"{usual};a\n" * n_before + f"{mark};b\n", missing=[mark])
    np.testing.assert_array_equal(frame["n"], [value] * n_before + [np.nan])


@pytest.mark.parametrize("n_before", [1, 40])
def test_a_nan_does_not_settle_the_decimal_mark(read, n_before):
    with pytest.raises(DataError, match="may have a decimal mark or a thousands separator"):
        read("n;c\n" + "1.234;a\n" * n_before + "NaN;b\n")


def test_stray_quotes_do_not_swallow_the_rows_between_them(read):
    rows = 'item,y\n"two\n""lines""" ,a\n5" pipe,b\n'
    assert read(rows)["item"].tolist() == ['two\n"lines"', '5" pipe']
    with pytest.raises(DataError, match="line 5: a quotation mark is left open"):
        read(rows + '"Big Al,a\nnail,b\n6" pipe,a\nbolt,b\n')


def test_readings_with_many_limits_are_not_categories(read):
    cells = [f"<{i}" if i % 4 == 0 else i + 0.5 for i in range(200)]
    with pytest.raises(DataError, match="holds numbers, but also '<0'"):
        read("lead,y\n" + "".join(f"{cell},a\n" for cell in cells))


@pytest.mark.filterwarnings("ignore:.*every field empty")
def test_a_large_files_columns_may_start_with_marks_for_unknown_values(read):
    frame = read("n,d,w\n" + "NA,NULL,word\n" * 90_000 + " , , \n7,2024-02-01,\n")
    assert frame.iloc[-1].tolist()[:2] == [7, FEBRUARY]
    assert (len(frame), list(frame["w"].cat.categories)) == (90_001, ["word"])


def test_a_mark_with_a_decimal_point_shows_that_points_are_decimal(read):
    assert read("n;c\n6.015;1,5\n-99.9;2,5\n", missing=["-99.9"])["n"][0] == 6.015


_USUAL_CELLS = ["7", "9007199254740993", "0.5", "2.0", "red", " red", "blue", "", "02134"]


@pytest.mark.filterwarnings("ignore::skel.tables.DataWarning")
@pytest.mark.parametrize("seed", range(5))
def test_a_column_reads_alike_alone_and_beside_others(read, seed):
    """Short columns are parsed end to end, so one's odd cell must not touch its neighbours."""
    rng = np.random.default_rng(seed)
    cells = {}
    for at, usual in enumerate(rng.choice(_USUAL_CELLS, 40).tolist()):
        odd = ["Blue", "?", "grey"] if usual.strip().isalpha() else ["007", "3.0", "1.5", "", "NA"]
        cells[f"c{at}"] = [usual] * 20 + [rng.choice([usual, *odd]), usual]
    frame = pd.DataFrame(cells).assign(row=range(22))
    together = read(frame.to_csv(index=False))
    for name in cells:
        alone = read(frame[[name, "row"]].to_csv(index=False), categorical="row")
        pd.testing.assert_series_equal(together[name], alone[name], check_exact=True)


def test_a_cell_can_be_set_without_touching_another(read):
    frame = read("a,b,c,d\n1,2,0.5,1.5\n3,4,2.5,3.5\n")
    frame.loc[1, ["a", "c"]] = 9
    assert frame.to_numpy().tolist() == [[1, 2, 0.5, 1.5], [9, 4, 9, 3.5]]


def test_twins_are_found_among_many_levels(read):
    names = [f"Ann No. {number}" for number in range(300)]
    assert read("\n".join(["name", *names]))["name"].tolist() == names
    with pytest.warns(DataWarning, match="for one level, 'Ann No. 7'"):
        frame = read("\n".join(["name", *names, names[7], "ANN  NO. 7"]))
    assert frame["name"].tolist() == [*names, names[7], names[7]]


def test_the_first_faulty_column_is_named_though_a_larger_one_is_read_first(read):
    rows = [f"{row % 10},{row}.123456789" for row in range(70_000)]
    with skel.threads(2), pytest.raises(DataError, match="line 70002: column 'short'"):
        read("\n".join(["short,long", *rows, "oops,oops"]))


def test_decimal_commas_are_read_beside_a_column_with_a_late_thousands_separator(read):
    frame = read("\n".join(["a;b;c", "NA;NA;NA", *["1,5;2,5;3,5"] * 20, "4,5;1.234,5;-6,25"]))
    assert frame.iloc[-2:].to_numpy().tolist() == [[1.5, 2.5, 3.5], [4.5, 1234.5, -6.25]]


def test_a_column_is_saved_with_none_of_its_neighbours_text(read):
    frame = read("town,name\nYork,secret one\nBath,secret two\n")
    saved = io.BytesIO()
    frame[["town"]].to_feather(saved, compression="uncompressed")
    assert b"York" in saved.getvalue()
    assert b"secret" not in saved.getvalue()
