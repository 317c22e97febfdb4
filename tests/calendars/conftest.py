import pytest


@pytest.fixture
def secrets(monkeypatch):
    """The keyring, by secret name."""
    values = {}
    monkeypatch.setattr("keyring.get_password", lambda _, name: values.get(name.removeprefix("calendar.")))
    return values
