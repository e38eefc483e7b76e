import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "confirms: a peer's answers are confirmed, as for users")


@pytest.fixture(autouse=True)
def peers_speak_for_themselves(request, monkeypatch):
    """Tests hold lisac against Storm and PRISM, whose answers it would otherwise correct."""
    if not request.node.get_closest_marker("confirms"):
        monkeypatch.setattr("lisac.solve.confirmation.confirmed", lambda report, *_: report)
