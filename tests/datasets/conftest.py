import pytest


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return client
