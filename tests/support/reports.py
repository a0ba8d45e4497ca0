import pytest


@pytest.fixture
def no_report(monkeypatch):
    """For tests that compare tables, and would spend most of their time drawing report.html."""
    monkeypatch.setattr("vowelstream.simulation.output.tables._write_report", lambda *_: None)
