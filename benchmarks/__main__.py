"""Time every feature of skelmine, through each interface, beside its fastest peer.

A PATTERN picks the rows whose "table: work, interface" holds it, as in trees, "one row" or Dask.
docs/performance.md says how to install the peers, and how each is timed.
"""

from __future__ import annotations

import argparse
import pickle
import sys
import warnings
from pathlib import Path

import skel
from benchmarks import report
from benchmarks.race import CORES, Row
from benchmarks.suites import commands, files, growth, linear, models, skeletons, solvers, trees


def all_tables(peers: str | None) -> dict[str, list[Row]]:
    return {
        "trees": trees.FITS,
        "methods": trees.METHODS,
        **linear.tables(peers),
        "solvers": solvers.ROWS,
        "models": models.ROWS,
        "files": files.ROWS,
        "skeletons": skeletons.ROWS,
        "commands": commands.ROWS,
        "growth": growth.ROWS,
    }


def label(table: str, row: Row) -> str:
    return f"{table}: {row.work}, {row.interface}"


def options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", default=[""])
    parser.add_argument("--peers", metavar="PYTHON", help="that has benchmarks/peers.txt installed")
    parser.add_argument("--seed", type=int, default=0, help="of the generated data")
    parser.add_argument(
        "--results", type=Path, metavar="FILE", help="keep results here, and add to those it has"
    )
    parser.add_argument("--publish", action="store_true", help="rewrite docs/performance.md")
    parser.add_argument("--list", action="store_true", help="name the rows, and time none")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = options()
    args = parser.parse_args(argv)
    tables = all_tables(args.peers)
    rows = {label(name, row): row for name, table in tables.items() for row in table}
    chosen = [name for name in rows if any(pattern in name for pattern in args.patterns)]
    if not chosen:
        parser.error("no row matches; --list names them")
    if args.list:
        print(*chosen, sep="\n")
        return

    kept = args.results and args.results.exists()
    results = pickle.loads(args.results.read_bytes()) if kept else {}
    for name in chosen:
        with skel.threads(CORES), warnings.catch_warnings(action="ignore"):
            results[name] = rows[name].measure(args.seed)
        print(name, results[name], file=sys.stderr, flush=True)
        if args.results:
            args.results.write_bytes(pickle.dumps(results))

    printed = {}
    for name, table in tables.items():
        if done := [
            (row, results[label(name, row)]) for row in table if label(name, row) in results
        ]:
            printed[name] = report.table(done)
            print(f"\n{name}\n\n{printed[name]}")
    if args.publish:
        if missing := rows.keys() - results.keys():
            parser.error(f"--publish needs every row, and {len(missing)} have not been timed")
        report.publish(printed)


if __name__ == "__main__":
    main()
