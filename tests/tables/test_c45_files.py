import contextlib
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skel.tables import DataError, read_table
from skel.tables.readers.c45.names import scan
from skel.tables.readers.c45.stream import split_names, tidied

ADULT = Path(__file__).parents[2] / "data" / "adult"

NAMES = "yes, no.\nsize: continuous.\nid: ignore.\ncolour: red, dark blue.\ntag: discrete 2.\n"
DATA = "1.5, 7, dark blue, q, no\n-999, 8, ?, p, yes\n?, 9, red, q, no\n"


@pytest.fixture
def read(tmp_path):
    def read(data, names=NAMES, suffix=".data", **options):
        (tmp_path / "t.names").write_bytes(names.encode())
        (tmp_path / f"t{suffix}").write_bytes(data.encode())
        return read_table(tmp_path / f"t{suffix}", **options)

    return read


def test_adult_as_published():
    train, test = read_table(ADULT / "adult.data"), read_table(ADULT / "adult.test")
    assert (train.shape, test.shape) == ((32_561, 15), (16_281, 15))
    assert train["class"].value_counts().to_dict() == {"<=50K": 24_720, ">50K": 7_841}
    assert test["class"].value_counts().to_dict() == {"<=50K": 12_435, ">50K": 3_846}
    assert list(test["class"].cat.categories) == [">50K", "<=50K"]
    assert train["workclass"].isna().sum() == 1_836
    assert "Holand-Netherlands" in test["native-country"].cat.categories


@pytest.mark.parametrize(
    "data",
    [
        DATA,
        DATA.rstrip(),
        DATA.replace("\n", "\r\n"),
        "\ufeff| a comment, with: syntax.\n" + DATA.replace("\n", ".| 1, 2\n \n"),
        DATA.replace("\n", ".  \n").replace(", ", " ,\t "),
        DATA.replace("\n", ". "),
        DATA.replace(", ", ",\n"),
        DATA.replace(", ", ":"),
        DATA.replace("dark blue", "dark    blue"),
        DATA.replace("dark blue", "dar\\k\\ blue"),
        DATA.replace("1.5", "+.15e1"),
    ],
)
def test_only_the_stream_of_names_matters(read, data):
    expected = pd.DataFrame(
        {
            "size": [1.5, -999, np.nan],
            "colour": pd.Categorical(["dark blue", None, "red"], ["red", "dark blue"]),
            "tag": pd.Categorical(["q", "p", "q"], ["q", "p"]),
            "class": pd.Categorical(["no", "yes", "no"], ["yes", "no"]),
        }
    )
    pd.testing.assert_frame_equal(read(data, NAMES.replace("\n", "\r\n")), expected)


def test_discrete_limits_only_the_training_file(read):
    data = DATA + "2, 1, red, r, no\n"
    assert read(data, suffix=".test")["tag"].tolist() == ["q", "p", "q", "r"]
    with pytest.raises(DataError, match="line 4: 'tag' has more than the 2 values"):
        read(data)


def test_a_file_for_scoring_may_leave_the_class_unknown(read):
    assert read("1, 1, red, p, ?\n", schema=())["class"].isna().all()


def test_an_attribute_may_be_called_class(read):
    assert list(read("a, y\n", "y, n\nclass: a, b\n")) == ["class", "class_"]


@pytest.mark.parametrize(
    ("data", "names", "message"),
    [
        (DATA.replace("red", "Red"), NAMES, "t.data: line 3: 'Red' is not a declared value"),
        (DATA.replace("yes", "maybe"), NAMES, "line 2: 'maybe' is not a declared value of 'class'"),
        (DATA.replace("yes", "?"), NAMES, "line 2: the class is missing"),
        (DATA.replace("1.5", "1.5kg"), NAMES, "line 1: 'size' is continuous, but has '1.5kg'"),
        (DATA.replace("1.5", "nan"), NAMES, "line 1: 'size' is continuous"),
        (DATA.replace("1.5", "1e999"), NAMES, "line 1: .*too large"),
        (DATA.replace("8, ", ""), NAMES, "line 2 has 4 values, but a case has 5"),
        ("| nothing\n", NAMES, "no cases"),
        (DATA, NAMES.replace("red, ", ""), "t.names: line 4: 'colour' is declared as 'dark blue'"),
        (DATA, NAMES.replace("discrete 2", "discrete 1"), "line 5"),
        (DATA, NAMES.replace("dark blue", "red"), "'red' twice"),
        (DATA, NAMES.replace("id:", "size:"), "more than one attribute"),
        (DATA, "Iris plants\nA famous table\nby Fisher\n", "--format csv"),
    ],
)
def test_faults_are_errors_with_a_line(read, data, names, message):
    with pytest.raises(DataError, match=message):
        read(data, names)


@pytest.mark.parametrize("seed", range(30))
def test_random_levels_survive_escaping(read, seed):
    rng = random.Random(seed)
    alphabet = "ab.é\"'" if seed % 2 else "ab ,:|.\\é"
    levels = list({"x" + "".join(rng.choices(alphabet, k=4)) + "z" for _ in range(5)})
    cells = rng.choices(levels, k=9)

    def escaped(level):
        return re.sub(r"([ ,:|\\]|\.(?= ))", r"\\\1", level)

    listed = ", ".join(map(escaped, levels))
    data = "".join(f"{escaped(cell)}, {escaped(cell)}.\n" for cell in cells)
    frame = read(data, f"{listed}.\nc: {listed}.\n")
    assert list(frame["c"].cat.categories) == levels
    assert frame["c"].tolist() == frame["class"].tolist() == cells


def test_whole_file_passes_find_the_names_that_the_scanner_does():
    rng = random.Random(0)
    for _ in range(1000):
        text = "".join(rng.choices("ab1 \t\n,:.|\\é", k=rng.randrange(14)))
        found = split_names(text.encode()).texts.to_pylist()
        assert list(map(tidied, found)) == [name.text for name in scan(text)], repr(text)


def test_a_long_file_is_judged_as_a_short_one(read):
    with pytest.raises(DataError, match="line 62 has 4 values"):
        read(DATA * 20 + DATA.replace("8, ", "") + DATA * 20)
    assert len(read(DATA * 20 + "| a long comment\n" * 200 + DATA.replace(", ", ",\n") * 20)) == 120


def test_mangled_files_read_alike_by_both_paths_or_fail_clearly(read):
    def outcome(data):
        with contextlib.suppress(DataError):
            return read(data).to_csv()

    rng = random.Random(0)
    n_read = 0
    for _ in range(300):
        at = rng.randrange(len(DATA))
        data = DATA[:at] + rng.choice([*" \t\n.,:|?e1", ". ", ""]) + DATA[at + rng.randrange(2) :]
        scanned = outcome("| A backslash keeps a file from Arrow: \\ \n" + data)
        # Arrow forgives a full stop before a comma, in a number or an ignored value.
        assert outcome(data) == scanned or (scanned is None and ". " in data), data
        n_read += scanned is not None
    assert 30 < n_read < 270
