import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from skel.tables import DataError, DataWarning, read_libsvm, read_sparse
from skel.tables.readers import libsvm


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "rows.svm").write_bytes(text.encode())
        return tmp_path / "rows.svm"

    return file


def test_a_scoring_file_takes_its_layout_from_training(file):
    X, y, layout = read_libsvm(file("1 0:1 2:5\n-1 1:2\n"))
    assert (X.toarray().tolist(), y.tolist()) == ([[1, 0, 5], [0, 2, 0]], [1, -1])
    assert read_sparse(file("1 1:2\n"), layout=layout)[0].toarray().tolist() == [[0, 2, 0]]
    with pytest.warns(DataWarning, match="left out 1 value"):
        assert read_sparse(file("1 1:2 9:1\n"), layout=layout)[0].toarray().tolist() == [[0, 2, 0]]
    with pytest.raises(DataError, match="line 1 has index 0"):
        read_sparse(file("1 0:2\n"), layout=layout._replace(index_base=1))


def test_comments_blanks_query_ids_and_any_order(file):
    X, y = read_sparse(file("\ufeff# title\r\n+1 qid:3  2:.5\t1:-1e1 # why\r\n\r\n0.5\r\n"))
    assert (X.toarray().tolist(), y.tolist()) == ([[-10, 0.5], [0, 0]], [1, 0.5])


@pytest.mark.parametrize("zero_based", [False, True])
def test_reads_what_scikit_learn_writes(file, monkeypatch, zero_based):
    monkeypatch.setattr(libsvm, "_BLOCK_BYTES", 1000)
    X, y = sparse.random(200, 30, 0.1, "csr", random_state=0), np.arange(200.0)
    dump_svmlight_file(X, y, str(path := file("")), zero_based=zero_based)
    read_X, read_y = read_sparse(path)
    np.testing.assert_allclose(read_X.toarray(), X.toarray(), rtol=1e-15)
    np.testing.assert_array_equal(read_y, y)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("yes 1:1", "line 3: the target should be a number, but found 'yes'"),
        ("1 1:1 2", "line 3: expected index:value, but found '2'"),
        ("1 -1:1", "line 3: expected index:value"),
        ("1 1:nan", "line 3: expected index:value"),
        ("1 2:1 1:1 2:3", "line 3 has index 2 twice"),
        ("1 99999999999:1", "line 3: index .* above the limit"),
    ],
)
def test_faults_name_their_line(file, line, message):
    with pytest.raises(DataError, match=f"rows.svm: {message}"):
        read_sparse(file(f"1 1:1\n\n{line}\n"))
