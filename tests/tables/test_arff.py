import contextlib
import random

import numpy as np
import pandas as pd
import pytest

from skel.tables import DataError, memory, read_table

HEADER = """\
% It's a comment, with an unmatched quote
@RELATION 'a table'
@attribute 'net kg' numeric
@Attribute k {lo,'x, y'}  % another
@attribute\tc{n, p}
@data
"""
DENSE = "2.5, 'x, y', n\n\n0\tlo\tp % why\n?,\"lo\",n\n"
SPARSE = "{0 2.5, 1 'x, y'}\n{2 p}\n{0 ?}\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.arff").write_bytes(content.encode())
        return read_table(tmp_path / "t.arff", **options)

    return read


@pytest.mark.parametrize("rows", [DENSE, SPARSE, "{1 'x, y',0 2.5}\n0,lo,p\n{ 0 ? }"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_dense_and_sparse_rows(read, rows, end):
    expected = pd.DataFrame(
        {
            "net kg": [2.5, 0, np.nan],
            "k": pd.Categorical(["x, y", "lo", "lo"], ["lo", "x, y"]),
            "c": pd.Categorical(["n", "p", "n"]),
        }
    )
    pd.testing.assert_frame_equal(read((HEADER + rows).replace("\n", end)), expected)


def test_every_type(read):
    frame = read(
        "@relation r\n@attribute i integer [0, 9]\n@attribute s string\n@attribute d date\n"
        "@attribute e date 'dd/MM/yyyy HH:mm'\n@attribute k {a, A, '?', 01}\n@data\n"
        "1.5, 'it\\'s 5%\\n\\u00e9', 2024-02-01T10:00:00, '01/02/2024 10:00', '?'\n"
        "007, ?, ?, ?, ?\n{}\n"
    )
    moment = pd.Timestamp("2024-02-01 10:00")
    assert frame.iloc[0].tolist() == [1.5, "it's 5%\né", moment, moment, "?"]
    assert frame["i"].tolist() == [1.5, 7, 0]
    assert frame.isna().sum().tolist() == [0, 2, 2, 2, 1]
    assert list(frame["k"].cat.categories) == ["a", "A", "?", "01"]


def test_options_override_declarations(read):
    frame = read(HEADER + DENSE, categorical="net kg", ignore="c", missing="lo")
    assert list(frame["net kg"].cat.categories) == ["0", "2.5"]
    assert frame.isna().sum().to_dict() == {"net kg": 1, "k": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,lo,n\n1,hi,n\n", "line 8: 'hi' is not a declared value of 'k'"),
        (HEADER + "1,lo,n\n1,,n\n", "line 8 has 2 values, not 3"),
        (HEADER + "1,lo,n\nten,lo,n\n", "line 8: column 'net kg' should hold numbers.*'ten'"),
        (HEADER + "1,'lo,n\n", "line 7: a quotation mark"),
        (HEADER + "{3 1}\n", "line 7: an index must be .* 0 to 2"),
        (HEADER + "{0 1, 0 2}\n", "line 7 has index 0 twice"),
        (HEADER + "{0 1, 1}\n", "line 7 has 3 values, not pairs"),
        (HEADER + "{0 1}, {5}\n", "line 7 ends with a weight"),
        (HEADER, "no rows"),
        (HEADER.replace("@data", ""), "no @data"),
        (HEADER.replace("numeric", "relational") + DENSE, "line 3: 'net kg' is declared as"),
        (HEADER.replace("n, p", "n, n") + DENSE, "line 5: 'c' lists 'n' twice"),
    ],
)
def test_faults_name_their_line(read, content, message):
    with pytest.raises(DataError, match=f"t.arff: .*{message}"):
        read(content)


def test_a_sparse_file_too_large_for_its_zeros_is_refused(read, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**8)
    header = "".join(f"@attribute a{i} real\n" for i in range(3000))
    with pytest.raises(DataError, match="with its zeros, a table of 3,000 rows"):
        read(f"@relation r\n{header}@data\n" + "{}\n" * 3000)


def test_mangled_files_are_read_or_refused(read):
    rng, n_read = random.Random(0), 0
    for _ in range(150):
        text = HEADER + rng.choice([DENSE, SPARSE])
        at = rng.randrange(len(text))
        with contextlib.suppress(DataError):
            frame = read(text[:at] + rng.choice([*" \n,'\"{}%?\\1", ""]) + text[at + 1 :])
            n_read += frame.shape == (3, 3)
    assert 20 < n_read < 130
