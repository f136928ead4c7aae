"""Time and peak memory of `c45 predict` and `lasso predict`, as whole processes, by file size.

python -m benchmarks.studies.streaming 2 20    # millions of rows
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from benchmarks.agrawal import agrawal

_ROWS = 250_000  # that are generated, and then repeated


def run(*arguments: object) -> tuple[float, float]:
    """Give a command's seconds and its peak resident megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1e3


def write(path: Path, rows, copies: int) -> None:
    if path.suffix == ".csv":
        header, body = rows.to_csv(index=False).encode().split(b"\n", 1)
        with path.open("wb") as file:
            file.writelines([header + b"\n", *[body] * copies])
        return
    table = pa.Table.from_pandas(rows)
    with parquet.ParquetWriter(path, table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)


def main(folder: Path, millions: list[int]) -> None:
    rows = agrawal(_ROWS, noise=0.05)
    write(folder / "train.csv", rows[:50_000], 1)
    for command, *options in (["c45"], ["lasso", "--alpha", "0.001"]):
        run(command, "fit", folder / "train.csv", "-o", folder / f"{command}.json", *options)
    print("| command | file | rows | MB | seconds | peak MB |\n|---|---|---|---|---|---|")
    for suffix in (".csv", ".parquet"):
        for count in millions:
            data = folder / f"rows{suffix}"
            write(data, rows, count * 1_000_000 // _ROWS)
            for command in ("c45", "lasso"):
                model, output = folder / f"{command}.json", folder / "out.csv"
                seconds, peak = run(command, "predict", model, data, "-o", output)
                size = f"{count * 1_000_000:,} | {data.stat().st_size / 1e6:,.0f}"
                print(f"| {command} | {suffix} | {size} | {seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), [int(count) for count in sys.argv[1:]] or [2, 20])
