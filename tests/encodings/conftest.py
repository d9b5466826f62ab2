import pytest


@pytest.fixture
def large_cases_only(monkeypatch):
    """The battery starts at its large cases, for a fault that no small one can show."""
    monkeypatch.setattr("ferz.testing.battery.small_cases", lambda encoding: ())
