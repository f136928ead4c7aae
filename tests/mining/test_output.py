import csv
import json

import numpy as np
import pandas as pd
import pytest

from skel.mining.output import atomic_write, check_output, json_text
from skel.mining.predictions import write_predictions
from skel.mining.terminal import Page
from skel.tables import DataError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyError), atomic_write(path) as stream:
        stream.write(b"half")
        raise KeyError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    with atomic_write(link) as stream:
        stream.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    with pytest.raises(DataError, match="is an input"):
        check_output(link, [None, path])


def test_json_text_agrees_with_json():
    value = {"a": [[], {}, [1, {"b": [None, 'é"']}], 0.1], "c": {"d": {"e": True}}}
    assert json_text(value) == json.dumps(value)


def test_predictions_cannot_become_formulas(tmp_path):
    labels = ["=1+1", "@x", "-2+3", "+", "-", "-1.5", 'a,"b"', None]
    columns = {"=name": pd.Categorical(labels), "p": np.arange(8) / 3}
    write_predictions(columns, tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["'=name", "p"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-2+3", "+", "-", "-1.5", 'a,"b"', ""]
    assert [float(row[1]) for row in rows] == columns["p"].tolist()


def test_tables_align_wide_letters_and_disarm_control_codes(capsys):
    Page().table(["name", "n"], [["日本", 1], ["\x1b[b]", 20]], "lr")
    assert capsys.readouterr().out == "  name       n\n  日本       1\n  \\x1b[b]   20\n"
