import numpy as np
import pandas as pd
import pytest


def make_table(seed, n_rows):
    """Numbers with gaps and ties, text whose levels differ from part to part, and two targets."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n_rows).round(2),
            "count": rng.integers(0, 9, n_rows),
            "town": np.sort(rng.choice(["York", "Leeds", "Bath", "Ely", "Hull"], n_rows))[::-1],
            "tone": rng.choice(["low", "mid", "high"], n_rows),
        }
    )
    score = frame.x + (frame.town < "I") - frame["count"] / 5 + rng.normal(0, 0.4, n_rows)
    frame.loc[rng.random(n_rows) < 0.1, "x"] = np.nan
    frame.loc[rng.random(n_rows) < 0.1, "tone"] = None
    frame["score"] = score.round(3)
    frame["label"] = np.select([score > 0.5, score > -0.7], ["up", "flat"], "down")
    return frame


@pytest.fixture(scope="session")
def table_maker():
    return make_table


@pytest.fixture
def table():
    return make_table(0, 600)


@pytest.fixture
def dask_frame():
    """Give a function that makes a Dask frame with partitions cut at the given rows."""
    import dask.dataframe as dd

    def make(frame, cuts):
        bounds = zip([0, *cuts], [*cuts, len(frame)], strict=True)
        parts = [frame.iloc[start:stop] for start, stop in bounds]
        return dd.from_map(lambda at: parts[at], range(len(parts)), meta=frame.iloc[:0])

    return make


@pytest.fixture
def folder(tmp_path):
    """Give a function that saves a frame as numbered files, cut at the given rows."""

    def save(frame, cuts, suffix):
        path = tmp_path / f"table{suffix.replace('.', '-')}"
        path.mkdir()
        (path / "_SUCCESS").touch()
        for at, (start, stop) in enumerate(zip([0, *cuts], [*cuts, len(frame)], strict=True)):
            part, file = frame.iloc[start:stop], path / f"part-{5 * at}{suffix}"
            if suffix == ".csv":
                part.to_csv(file, index=False)
            else:
                part.to_parquet(file, row_group_size=100)
        return path

    return save


@pytest.fixture
def small_pieces(monkeypatch):
    """Cut even a small file into many pieces."""
    from skel.tables.partitioned.files import TableFiles

    pieces = TableFiles.pieces
    monkeypatch.setattr(
        TableFiles, "pieces", lambda self, most_bytes=0, cut=None: pieces(self, 3000, cut)
    )
    monkeypatch.setattr(TableFiles, "is_small", lambda self: False)
