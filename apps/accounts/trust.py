"""The group whose members' results need no check, unless a dataset or job names another."""

from django.contrib.auth.models import Group

TRUSTED_VOLUNTEERS = "Trusted volunteers"


def default_trusted_group() -> Group:
    return Group.objects.get_or_create(name=TRUSTED_VOLUNTEERS)[0]
