"""Timings of skelmine beside its peers: `python -m benchmarks --help`."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
