"""Reading files. The peers leave text as strings, where skelmine also finds the categories."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from scipy.io import arff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import skel
from benchmarks.linear.workloads import text
from benchmarks.race import Outcome, Row, race, row
from benchmarks.tables import adult, as_text, categories, gaussian, loans


def levels(column: pd.Series) -> str | None:
    return ",".join(map(str, column.cat.categories)) if column.dtype == "category" else None


def cases(frame: pd.DataFrame) -> str:
    return frame.to_csv(index=False, header=False, na_rep="?")


def write_c45(frame: pd.DataFrame, path: Path) -> None:
    *attributes, (_, target) = frame.items()
    declared = [f"{name}: {levels(column) or 'continuous'}." for name, column in attributes]
    path.with_suffix(".names").write_text("\n".join([f"{levels(target)}.", *declared]))
    path.write_text(cases(frame))


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    kinds = {name: f"{{{levels(c)}}}" if levels(c) else "real" for name, c in frame.items()}
    declared = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path.write_text(f"@relation table\n{declared}@data\n{cases(frame)}")


class Form(NamedTuple):
    suffix: str
    write: Callable[[pd.DataFrame, Path], object]
    peers: dict[str, Callable[[Path], object]]


def delimited(suffix: str, writing: dict[str, Any], polars: dict[str, Any], **pandas: Any) -> Form:
    peers = {"pandas": partial(pd.read_csv, **pandas), "polars": partial(pl.read_csv, **polars)}
    return Form(suffix, partial(pd.DataFrame.to_csv, index=False, **writing), peers)


_EUROPEAN = {"sep": ";", "decimal": ","}
FORMS = {
    "CSV": delimited(".csv", {}, {}),
    "quoted CSV": delimited(".csv", {"quoting": csv.QUOTE_NONNUMERIC}, {}),
    "semicolons": delimited(
        ".csv", _EUROPEAN, {"separator": ";", "decimal_comma": True}, **_EUROPEAN
    ),
    "gzip": delimited(".csv.gz", {"compression": {"method": "gzip", "compresslevel": 1}}, {}),
    "C4.5": delimited(
        ".data", {}, {"has_header": False, "null_values": "?"}, header=None, na_values="?"
    )._replace(write=write_c45),
    "Parquet": Form(
        ".parquet",
        lambda frame, path: as_text(frame).to_parquet(path),
        {"pandas": pd.read_parquet, "polars": pl.read_parquet},
    ),
    "ARFF": Form(".arff", write_arff, {"SciPy": arff.loadarff}),
    "Excel": Form(
        ".xlsx",
        lambda frame, path: frame.to_excel(path, index=False),
        {"pandas": partial(pd.read_excel, engine="calamine")},
    ),
}


def read(make: Callable[[int, int], pd.DataFrame], rows: int, form: Form, seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table{form.suffix}")
        form.write(make(rows, seed), path)
        assert len(skel.read_table(path)) == rows
        peers = {name: partial(peer, path) for name, peer in form.peers.items()}
        outcome = race(partial(skel.read_table, path), peers)
    if outcome.best_peer == "polars":
        return outcome.noting(f"{outcome.peers['pandas'] / outcome.seconds:.2g} against pandas")
    return outcome


def read_libsvm(seed: int) -> Outcome:
    data = text(seed, n=20_000)
    with tempfile.NamedTemporaryFile(suffix=".svm") as file:
        dump_svmlight_file(data.X, data.y, file.name, zero_based=False)
        theirs = partial(load_svmlight_file, file.name)
        return race(partial(skel.read_sparse, file.name), {"scikit-learn": theirs})


def dated(rows: int, seed: int) -> pd.DataFrame:
    seconds = np.random.default_rng(seed).integers(10**9, 17 * 10**8, rows)
    return loans(rows, seed).assign(when=pd.to_datetime(seconds, unit="s"))


def with_ids(rows: int, seed: int) -> pd.DataFrame:
    return adult(rows).assign(id=[f"person-{number}" for number in range(rows)])


def reading(work: str, make: Callable[..., pd.DataFrame], rows: int, form: str = "CSV") -> Row:
    return row(f"{work}, {rows:,} rows", form, read, make, rows, FORMS[form])


ROWS = [
    reading("Adult", adult, 50),
    *(reading("Adult", adult, 500_000, form) for form in ("CSV", "C4.5", "gzip", "Parquet")),
    reading("Adult with an ID", with_ids, 200_000, "quoted CSV"),
    reading("Loans", loans, 500_000),
    reading("Loans", loans, 50_000, "ARFF"),
    reading("Loans", loans, 5_000, "Excel"),
    reading("Loans, half empty", partial(loans, missing=0.5), 200_000),
    reading("Loans with dates", dated, 200_000),
    reading("Decimal commas", gaussian, 100_000, "semicolons"),
    reading("2,000 columns", partial(gaussian, columns=2_000), 600),
    reading("5,000 levels", partial(categories, levels=(5_000,) * 3), 300_000),
    row("20,000 documents", "LIBSVM", read_libsvm),
]
