"""Blocks from Dask arrays and frames. Their chunks are computed where they will stay."""

from __future__ import annotations

import itertools
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dask

from skel.runtime.choice import current
from skel.store.blocks import Axis, Blocks
from skel.store.layout import even_spans, spans_between, spans_like
from skel.store.shared import Chunk, Recipe


def from_dask(data: Any, counts: tuple[int, int] | None, axis: Axis, like: Blocks | None) -> Blocks:
    if hasattr(data, "chunks"):
        return _from_array(data, counts, axis, like)
    if not hasattr(data, "npartitions") or axis != 0 or like is not None:
        raise ValueError("a Dask frame can only be cut by rows, and not like= other blocks")
    if counts is not None and counts[0] != data.npartitions:
        data = data.repartition(npartitions=counts[0])
    return blocks_of_chunks(data, data.to_delayed())


def _from_array(
    array: Any, counts: tuple[int, int] | None, axis: Axis, like: Blocks | None
) -> Blocks:
    cut_along = (0, 1) if axis == "both" else (axis,)
    if array.ndim <= max(cut_along):
        raise ValueError(f"axis={axis!r} does not fit an array of shape {array.shape}")
    chunks: dict[int, Any] = {
        along: -1
        for along in range(array.ndim)
        if along not in cut_along and array.numblocks[along] > 1
    }
    recut = counts is not None or like is not None
    if any(math.isnan(array.shape[along]) for along in (*chunks, *(cut_along if recut else ()))):
        array = array.copy().compute_chunk_sizes()
    for along in cut_along:
        if like is not None:
            chunks[along] = _lengths(spans_like(like, along, array.shape[along]))
        elif counts is not None:
            chunks[along] = _lengths(even_spans(array.shape[along], counts[along]))
    array = array.rechunk(chunks) if chunks else array
    down, across = (*array.numblocks, 1)[:2]
    spans = _spans([array.chunks[along] for along in cut_along])
    return blocks_of_chunks(
        array, list(array.to_delayed().flat), axis=axis, grid=(down, across), spans=spans
    )


def _lengths(spans: list[slice]) -> tuple[int, ...]:
    return tuple(span.stop - span.start for span in spans)


def _spans(chunks: list[tuple[Any, ...]]) -> list[Any] | None:
    if any(math.isnan(length) for lengths in chunks for length in lengths):
        return None
    spans = [spans_between([0, *itertools.accumulate(lengths)]) for lengths in chunks]
    return spans[0] if len(spans) == 1 else list(itertools.product(*spans))


def blocks_of_chunks(collection: Any, chunks: list[Any], **arrangement: Any) -> Blocks:
    """Compute all the chunks together, so that steps which they share are done once."""
    distributed, runtime = sys.modules.get("distributed"), current()
    sources = distributed.futures_of(collection) if distributed else []
    if runtime.remote:
        return Blocks(_on_cluster(runtime, chunks, sources), **arrangement).build("partition")
    with ThreadPoolExecutor(runtime.workers) as pool:
        values = dask.compute(*chunks, scheduler=sources[0].client if sources else pool)
    return Blocks(values, **arrangement)


def _on_cluster(cluster: Any, chunks: list[Any], sources: list[Any]) -> list[Recipe]:
    from distributed import wait

    futures = cluster.client.compute(chunks)
    with cluster.client.as_current():
        wait(futures)
    holders = cluster.client.who_has(futures)
    homes = [next(iter(holders.get(future.key, ())), None) for future in futures]
    return [
        Recipe(Chunk(chunk, sources, future, home), ())
        for chunk, future, home in zip(chunks, futures, homes, strict=True)
    ]


def is_persisted(collection: Any) -> bool:
    """Tell whether a collection is made from futures, which a cluster already holds."""
    distributed = sys.modules.get("distributed")
    return bool(distributed and distributed.futures_of(collection))
