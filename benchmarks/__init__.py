"""Timings of skelmine beside its peers: `python -m benchmarks --help`."""
