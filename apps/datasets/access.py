"""Whose datasets a user may see and change."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet

from apps.datasets.models import Dataset


def datasets_of(user: User | AnonymousUser) -> QuerySet[Dataset]:
    """Those that the user may change and delete."""
    if not isinstance(user, User):
        return Dataset.objects.none()
    return Dataset.objects.all() if user.is_superuser else Dataset.objects.filter(owner=user)


def datasets_open_to(user: User | AnonymousUser) -> QuerySet[Dataset]:
    """Those that the user may read and run jobs on."""
    if not isinstance(user, User) or user.is_superuser:
        return datasets_of(user)
    return Dataset.objects.filter(Q(owner=user) | Q(shared_with__in=user.groups.all()))
