import pytest
from django.contrib.auth.models import Group, Permission

from apps.accounts import roles
from apps.accounts.trust import TRUSTED_VOLUNTEERS


def permissions_of(name):
    held = Group.objects.get(name=name).permissions
    return set(held.values_list("content_type__app_label", "codename"))


@pytest.mark.parametrize("name", roles.PERMISSIONS)
def test_each_role_exists_after_migrating_with_every_permission_that_it_names(db, name):
    assert permissions_of(name) == {
        (label.split(".")[0], f"{action}_{label.split('.')[1]}")
        for label, actions in roles.PERMISSIONS[name].items()
        for action in actions
    }


def test_a_reviewer_has_feedback_only_and_a_trusted_volunteer_nothing(db):
    assert {app for app, _ in permissions_of(roles.FEEDBACK_REVIEWERS)} == {"feedback"}
    assert permissions_of(TRUSTED_VOLUNTEERS) == set()


def test_migrating_again_keeps_what_an_admin_added_to_a_role(db):
    Group.objects.get(name=roles.JOB_OWNERS).permissions.add(Permission.objects.get(codename="view_site"))
    roles.create_roles()
    assert ("volunteers", "view_site") in permissions_of(roles.JOB_OWNERS)
