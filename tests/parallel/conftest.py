import pytest

from benchmarks.clusters import loopback_cluster


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster("2GB") as started:
        yield started
