import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import c45
from c45.cli import main

ROOT = Path(__file__).parents[2]
TABLE = "id,size,code,sold\n" + "".join(
    f"{i},{i % 3},{'07' if i < 6 else 'x'},{'yes' if i < 6 else '=no'}\n" for i in range(10)
)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a folder that holds `table.csv`; return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)

    def run(line, *paths):
        try:
            status = main([*line.split(), *map(str, paths)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_the_report_on_adult(run, adult_folder):
    status, out, err = run("fit -u --lines 20 -o adult.json -f", adult_folder / "adult")
    assert (status, err) == (0, "")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "32,561 rows, 14 attributes (6 numeric, 8 categorical)" in lines
    assert "Target: class, the last column" in lines
    assert any(line.startswith("workclass categorical 8 5.6%") for line in lines)
    assert any(line.startswith("capital-gain <= 6849 :") for line in lines)
    assert any(line.startswith("pruned 681 ") and line.endswith("2,285 14.0%") for line in lines)
    assert len(lines) < 70
    _, out, _ = run("predict adult.json", adult_folder / "adult.test")
    predicted = pd.read_csv(io.StringIO(out))["prediction"]
    actual = pd.read_csv(adult_folder / "adult.test", skiprows=1, header=None)[14].str.strip(" .")
    assert (predicted != actual).sum() == 2285
    missed = ((actual == ">50K") & (predicted != actual)).sum()
    assert any(line.startswith(f">50K {3846 - missed:,} {missed:,} ") for line in lines)


def test_flags_choose_the_tree_as_parameters_do(run, adult, adult_folder):
    flags = "-m 10 -c 10 -s -g --workers 2 --task-depth 3 --task-nodes 50 --parallel-cases 9000"
    report = json.loads(run(f"fit {flags} --json -o m.json", adult_folder / "adult.data")[1])
    model = c45.C45Classifier(10, 0.1, subsets=True, criterion="gain").fit(*adult[:2])
    assert report["tree"] == json.loads(run("show m.json --format json")[1]) == model.to_dict()
    assert run("show m.json")[1] == model.to_text()
    assert report["pruned"]["train_errors"] == (model.predict(adult[0]) != adult[1]).sum()
    assert report["unpruned"]["nodes"] > report["pruned"]["nodes"] == model.model_.n_nodes


def test_a_scoring_file_takes_its_kinds_from_the_model(run):
    run("fit table.csv --ignore id --no-prune -o m.json")
    Path("new.csv").write_text("code;key;size\n07;001;NA\n8;002;1\n")
    status, out, err = run("predict m.json new.csv --id key --probabilities")
    assert out == "key,prediction,probability_=no,probability_yes\n001,yes,0,1\n002,yes,0.4,0.6\n"
    assert status == 0 and "note: column 'code'" in err and "1 row: '8'" in err
    assert run("predict m.json table.csv -o p.csv")[1] == "Wrote 10 predictions to p.csv\n"
    assert Path("p.csv").read_text() == "prediction\n" + "yes\n" * 6 + "'=no\n" * 4


def test_test_labels_that_training_never_had_are_reported(run):
    Path("test.csv").write_text(TABLE.replace("yes", "yes."))
    _, out, err = run("fit table.csv --test test.csv --json")
    assert "6 rows: 'yes.'" in err
    assert json.loads(out)["pruned"]["test_errors"] == 6
    assert "Not shown: 6 rows" in run("fit table.csv --test test.csv")[1]


def test_a_report_on_many_classes_and_columns(run):
    frame = pd.DataFrame({f"c{k}": range(120) for k in range(50)})
    frame.assign(y=[f"class {i // 4}" for i in range(120)]).to_csv("wide.csv", index=False)
    status, out, _ = run("fit wide.csv --no-prune")
    assert status == 0 and "and 30 that are tested" in out and "commonest of 30 classes" in out


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("", "fit bad", "bad: the file is empty"),
        ("a,b\n", "fit bad", "no rows"),
        ("a b\n1 x\n", "fit bad", "--separator"),
        ("a,b\n1,x\n2\n3,y\n", "fit bad", "line 3 has 1 field"),
        ("a,b\n1,x\n2,\n3,y\n", "fit bad", "bad: the target 'b' is missing"),
        ("a,b\n1,0.5\n2,1.5\n", "fit bad", "'b' is continuous"),
        ("a,b\n" + "".join(f"1,{i}\n" for i in range(30)), "fit bad", "'b' is continuous"),
        ("", "fit table.csv --target Sold", "is 'sold' meant?"),
        ("", "fit absent.csv", "absent.csv: No such file"),
        ("", "fit table.csv -c 0", "-c/--confidence"),
        ("", "fit table.csv -o table.csv", "is an input"),
        ("", "fit table.csv -o absent/m.json", "no folder absent"),
        ("id,size,code\n1,1,x\n", "fit table.csv --test bad", "bad: no column named 'sold'"),
        ("id,code\n1,x\n", "predict m.json bad", "bad: no column named 'size'"),
        ("id,size,code\n1,\x1b[2J,x\n", "predict m.json bad", "line 2: column 'size'"),
        ("", "predict m.json table.csv -o m.json", "is an input"),
        ('{"format": "skelmine-model", "ver', "show bad", "bad: the model file is damaged"),
        ("", "predict table.csv m.json", "not a skelmine model"),
    ],
)
def test_errors_take_one_line(run, content, line, message):
    run("fit table.csv -o m.json")
    Path("bad").write_text(content)
    status, out, err = run(line)
    assert status in (1, 2) and out == ""
    assert message in err and err[:-1].isprintable()
    assert Path("table.csv").read_text() == TABLE


def test_a_deep_chain_prints_as_json(run, chain):
    model, X, _ = chain
    model.save("chain.json")
    status, out, _ = run("show chain.json --json")
    assert status == 0 and out.count('"branches": [') == out.count("]") == len(X) - 1


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("fit --help", {"numpy", "pandas", "numba", "sklearn", "distributed"}),
        ("show MODEL", {"pandas", "numba", "sklearn", "distributed"}),
        ("fit -f data/adult/adult -u", {"sklearn", "distributed", "dask"}),
    ],
)
def test_heavy_libraries_stay_unloaded(line, unwanted, odd_text, tmp_path):
    odd_text[0].save(model := tmp_path / "m.json")
    words = [str(model) if word == "MODEL" else word for word in line.split()]
    command = [sys.executable, "-X", "importtime", "-m", "c45", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "c45.cli" in loaded and not loaded & unwanted


@pytest.mark.parametrize("command", ["fit", "fit --boost 2", "rules"])
def test_a_model_remembers_the_missing_marks(run, command):
    Path("t.csv").write_text("x,y\n" + "1,low\n" * 20 + "9,high\n" * 40 + "-999,high\n" * 2)
    Path("new.csv").write_text("x\n-999\nn.a.\n1\n")
    assert run(f"{command} t.csv --missing=-999 --missing n.a. -o m.json")[0] == 0
    assert run("predict m.json new.csv")[1].split() == ["prediction", "high", "high", "low"]
    assert c45.load("m.json").predict([[-999], [1]]).tolist() == ["high", "low"]


def test_a_compressed_export_takes_its_format_from_the_inner_suffix(run):
    run("fit table.csv -o m.json")
    run("show m.json -o m.sql.gz")
    assert gzip.decompress(Path("m.sql.gz").read_bytes()).decode() == c45.load("m.json").to_sql()


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--weights code", "column 'code' should"), ("--class-weight yes 1e308", "up to 1e+15")],
)
def test_bad_weights_are_named(run, options, cause):
    status, _, errors = run(f"fit table.csv {options}")
    assert status == 1
    assert cause in errors


def test_show_reads_its_test_file_as_it_is_told_to(run):
    run("fit table.csv --ignore id -o m.json")
    Path("test.csv").write_text(TABLE.replace(",0,", ",lost,"))
    assert "'lost'" in run("show m.json --format html --test test.csv")[2]
    assert "0 wrong of 10" in run("show m.json --format html --test test.csv --missing lost")[1]
    assert "are for --test" in run("show m.json --missing lost")[2]
