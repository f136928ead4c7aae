import pytest

import skel


@pytest.fixture(scope="session")
def dask_client():
    """A client of two worker processes on loopback, started once. It is not Dask's default."""
    cluster = skel.processes(2)
    yield cluster.client
    cluster.close()


@pytest.fixture
def on_dask(dask_client):
    """Run the test on the session's Dask processes."""
    with skel.cluster(dask_client) as chosen:
        yield chosen


@pytest.fixture(params=["serial", "threads", "processes"])
def runtime(request):
    """Run the test inside each back end in turn."""
    if request.param == "processes":
        yield request.getfixturevalue("on_dask")
    else:
        with skel.serial() if request.param == "serial" else skel.threads(2) as chosen:
            yield chosen
