import pytest

import skel


@pytest.fixture(params=["serial", "threads"])
def runtime(request):
    """Run the test inside each back end in turn."""
    with skel.serial() if request.param == "serial" else skel.threads(2) as chosen:
        yield chosen
