import pytest
from django.contrib.auth.models import Group, User

from apps.accounts.roles import JOB_OWNERS, create_roles


@pytest.fixture
def make_owner(db):
    # A test that empties the database takes the groups with it.
    if not Group.objects.filter(name=JOB_OWNERS).exists():
        create_roles()

    def make(name):
        user = User.objects.create_user(name, is_staff=True)
        user.groups.add(Group.objects.get(name=JOB_OWNERS))
        return user

    return make


@pytest.fixture
def owner(make_owner):
    return make_owner("owner")


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return client
