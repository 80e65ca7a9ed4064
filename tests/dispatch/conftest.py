import pytest

from tests.dispatch.crowd import Crowd


@pytest.fixture(autouse=True)
def _same_networks_in_every_run(settings):
    settings.SECRET_KEY = "Networks are hashed with this."


@pytest.fixture
def crowd(db):
    return Crowd()
