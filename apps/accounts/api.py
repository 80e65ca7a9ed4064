"""Who may call the REST API, and how it answers a refusal."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions, permissions, views
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.tokens import user_of
from barnraise.errors import Refusal


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_of(key)
        if user is None:
            raise exceptions.AuthenticationFailed(
                "This token is unknown, expired or revoked. Make a new one in the admin, under API tokens."
            )
        return user, None


class BearerScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "apps.accounts.api.TokenAuthentication"


class HasRole(permissions.DjangoModelPermissions):
    """The admin's permissions hold in the API too, for reading as well."""

    message = "Your account lacks the permission for this. Ask an admin to add you to “Job owners”."
    perms_map = {
        **permissions.DjangoModelPermissions.perms_map,
        **{method: ["%(app_label)s.view_%(model_name)s"] for method in permissions.SAFE_METHODS},
    }


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


def caller(request: Request) -> User:
    """The signed-in user of a request that has passed its permission check."""
    assert isinstance(request.user, User)
    return request.user


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        error = exceptions.ParseError(str(error))
    return views.exception_handler(error, context)
