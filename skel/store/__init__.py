"""Shared objects and partitioned data."""
