"""Operators whose fixed points solve a problem."""
