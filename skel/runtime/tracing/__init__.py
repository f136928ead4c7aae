"""Seeing a run: a record of each task, and the tables, plots and progress bars made from them."""
