"""Time `skel.read_table` beside pandas on the clean CSV, and `c45 fit` beside C5.0.

python benchmarks/reading.py [--rows N] [--tables agrawal adult] [--forms csv c45 ...] [--fit]
"""

from __future__ import annotations

import argparse
import gzip
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from agrawal import agrawal
from tree_tables import ADULT

import skel


def adult(n_rows: int) -> pd.DataFrame:
    frame = skel.read_table(ADULT / "adult.data")
    return frame.iloc[np.arange(n_rows) % len(frame)]


def dated(n_rows: int) -> pd.DataFrame:
    seconds = np.random.default_rng(0).integers(10**9, 17 * 10**8, n_rows)
    frame = agrawal(n_rows, noise=0.05)
    frame.insert(0, "when", pd.to_datetime(seconds, unit="s"))
    return frame


TABLES = {"agrawal": lambda n_rows: agrawal(n_rows, noise=0.05), "adult": adult, "dated": dated}


def levels(column: pd.Series) -> str | None:
    return ",".join(map(str, column.cat.categories)) if column.dtype == "category" else None


def cases(frame: pd.DataFrame) -> str:
    return frame.to_csv(index=False, header=False, na_rep="?")


def write_c45(frame: pd.DataFrame, path: Path, respell: Callable[[str], str] = str) -> None:
    *attributes, (_, target) = frame.items()
    declared = [f"{name}: {levels(column) or 'continuous'}." for name, column in attributes]
    path.with_suffix(".names").write_text("\n".join([f"{levels(target)}.", *declared]))
    path.write_text(respell(cases(frame)))


def write_escaped(frame: pd.DataFrame, path: Path) -> None:
    """With a backslash, and each case over two lines."""
    write_c45(frame, path, lambda text: "| \\\n" + "".join(map(_broken, text.splitlines(True))))


def _broken(line: str) -> str:
    return line.replace(",", ",\n", 1)


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    kinds = {name: f"{{{levels(c)}}}" if levels(c) else "real" for name, c in frame.items()}
    declared = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path.write_text(f"@relation table\n{declared}@data\n{cases(frame)}")


def write_gzip(frame: pd.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.to_csv(index=False).encode(), 1))


FORMS: dict[str, tuple[str, Callable[[pd.DataFrame, Path], object]]] = {
    "csv": ("clean.csv", lambda frame, path: frame.to_csv(path, index=False)),
    "c45": ("plain.data", write_c45),
    "c45-escaped": ("escaped.data", write_escaped),
    "semicolons": ("eu.csv", lambda f, path: f.to_csv(path, index=False, sep=";", decimal=",")),
    "gzip": ("clean.csv.gz", write_gzip),
    "parquet": ("table.parquet", lambda frame, path: frame.to_parquet(path, index=False)),
    "arff": ("table.arff", write_arff),
}


def best_seconds(work: Callable[..., object], *args: object, **keywords: object) -> float:
    def once() -> float:
        started = time.perf_counter()
        work(*args, **keywords)
        return time.perf_counter() - started

    return min(once() for _ in range(3))


def saved(table: str, form: str, args: argparse.Namespace) -> Path:
    name, write = FORMS[form]
    path = args.folder / f"{table}-{args.rows}-{name}"
    if not path.exists():
        write(TABLES[table](args.rows), path)
    return path


def time_reading(table: str, forms: list[str], args: argparse.Namespace) -> None:
    peer = best_seconds(pd.read_csv, saved(table, "csv", args))
    for form in forms:
        ours = best_seconds(skel.read_table, saved(table, form, args))
        print(f"| {table} | {form} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} |", flush=True)


def time_fitting(table: str, forms: list[str], args: argparse.Namespace) -> None:
    from tree_peers import c50_seconds

    peer = c50_seconds(skel.read_table(saved(table, "csv", args))) or np.nan
    for form in forms:
        command = [sys.executable, "-m", "c45", "fit", saved(table, form, args)]
        ours = best_seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        print(f"| {table} | {form} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--fit", action="store_true", help="time the whole command")
    parser.add_argument("--folder", type=Path, help="keep the files here, and use them again")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    names = ("c45 fit", "C5.0") if args.fit else ("read_table", "pandas, clean CSV")
    print("| Table | Form | {} (s) | {} (s) | Ratio |\n|---|---|---|---|---|".format(*names))
    with tempfile.TemporaryDirectory() as folder:
        args.folder = args.folder or Path(folder)
        for table in args.tables:
            declared = ("c45", "arff") if table == "dated" else ()  # their writers have no dates
            forms = [form for form in args.forms if not form.startswith(declared)]
            (time_fitting if args.fit else time_reading)(table, forms, args)


if __name__ == "__main__":
    main()
