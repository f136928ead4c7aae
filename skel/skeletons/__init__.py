"""Immutable descriptions of programs."""
