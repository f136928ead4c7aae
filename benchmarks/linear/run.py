"""Time the linear models beside their best peers, both to an accuracy of 1e-6.

    python -m venv PEERS && PEERS/bin/pip install -r benchmarks/linear/peers.txt
    python benchmarks/linear/run.py --peers PEERS/bin/python [ROW ...]

A ROW is a name such as sd1/20, or a pattern such as 'gd*'. To run the benchmark in pieces, give
each piece the same --results file: the table then covers all that the file holds.
"""

import argparse
import json
import statistics
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from rows import ACCURACY, ROWS


def measure(python, script, name, seed):
    command = [python, Path(__file__).with_name(script), name, str(seed)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def report(results):
    print("| Row | Ours, s | Error | Best peer | Peer, s | Error | Ratio |\n" + "|---" * 7 + "|")
    ratios = {}
    for name in filter(results.__contains__, ROWS):
        ours, peer = results[name]["ours"], results[name].get("peer")
        cells = [name, f"{ours['seconds']:.4f}", f"{ours['error']:.0e}", "", "", "", ""]
        if peer:
            ratio = peer["seconds"] / ours["seconds"]
            ratios.setdefault(ROWS[name].table, []).append(ratio)
            cells[3:] = (
                peer["who"],
                f"{peer['seconds']:.3f}",
                f"{peer['error']:.0e}",
                f"{ratio:.1f}",
            )
        print("| " + " | ".join(cells) + " |")
    for table, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"\n{table}: geometric mean {mean:.1f}, least {min(values):.1f}, {len(values)} rows")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", default=["*"], help=", ".join(ROWS))
    parser.add_argument("--peers", metavar="PYTHON", help="without it, only skelmine is timed")
    parser.add_argument("--results", type=Path, metavar="FILE", help="JSON, read and updated")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    names = [name for name in ROWS if any(fnmatch(name, pattern) for pattern in args.rows)]
    if not names:
        parser.error("no row has such a name")
    results = json.loads(args.results.read_text()) if args.results and args.results.exists() else {}
    for name in names:
        print(name, file=sys.stderr)
        results[name] = {"ours": measure(sys.executable, "ours.py", name, args.seed)}
        if args.peers:
            results[name]["peer"] = measure(args.peers, "peers.py", name, args.seed)
        if args.results:
            args.results.write_text(json.dumps(results, indent=1))
    report(results)
    if missed := [name for name in names if not results[name]["ours"]["error"] <= ACCURACY]:
        sys.exit(f"skelmine missed the accuracy on {', '.join(missed)}")


if __name__ == "__main__":
    main()
