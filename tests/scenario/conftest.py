import pytest

from surefoot.scenario.driver import loop


@pytest.fixture
def by_solvers(monkeypatch):
    """Small robust programs reach HiGHS or Clarabel too, as they do where their tangents fail."""
    monkeypatch.setattr(loop, "by_tangents", lambda *_: ())
