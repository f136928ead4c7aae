"""Tables that come in parts, so that no process need hold the whole.

`files` lists the pieces of a folder, a glob or one large file, and `dask_frames` those of a Dask
collection. Each piece is read once, on a worker, and encoded in its own terms (`parts`). The
caller sees only a survey of each, and merges those into one schema (`vocabulary`). `table` puts
the parts into those terms as they are used.
"""

from os import PathLike


def is_partitioned(X: object) -> bool:
    """Tell a path, `open_table`'s result and a Dask collection from a table in memory."""
    return isinstance(X, str | PathLike) or hasattr(X, "__dask_graph__")
