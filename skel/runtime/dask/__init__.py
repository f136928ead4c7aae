"""The back end for Dask futures. Nothing here is imported until a cluster is used."""
