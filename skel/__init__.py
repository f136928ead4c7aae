"""Algorithmic skeletons on threads and on Dask."""
