import pytest

from surefoot.scenario.driver import loop


@pytest.fixture
def by_solvers(monkeypatch):
    """Small robust programs reach HiGHS or Clarabel too, as they do where their tangents fail."""
    monkeypatch.setattr(loop, "by_tangents", lambda *_: ())


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, cluster.get_client() as made:
        yield made
