import numpy as np
import pandas as pd
import pytest

import c45
import lasso
import skel
from skel.tables import DataWarning


@pytest.mark.parametrize("runtime", [skel.serial, lambda: skel.threads(2)])
@pytest.mark.parametrize("learner", [c45.C45Classifier, lasso.LogisticRegression])
def test_unseen_levels_are_counted_over_all_of_a_files_pieces(
    tmp_path, monkeypatch, learner, runtime
):
    monkeypatch.setattr("skel.tables.partitioned.streaming.PIECE_BYTES", 500)
    X = pd.DataFrame({"x": np.arange(600) % 7, "town": ["York", "Bath"] * 300})
    model = learner().fit(X, X["town"] == "York")
    X.loc[::100, "town"] = "Ely"
    X.to_csv(tmp_path / "new.csv", index=False)
    with runtime(), pytest.warns(DataWarning) as caught:
        from_file, from_frame = model.predict(tmp_path / "new.csv"), model.predict(X)
    note = "column 'town' has levels that training did not, taken as unknown in 6 rows: 'Ely'"
    assert [str(warning.message) for warning in caught] == [note, note]
    np.testing.assert_array_equal(from_file, from_frame)
