"""Experiments that explain a design or need a long run: `python -m benchmarks.studies.NAME`."""
