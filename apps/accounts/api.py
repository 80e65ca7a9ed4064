"""Who may call the REST API, how it reads a request, and how it answers a refusal."""

import logging
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import DataError, OperationalError
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions, permissions, serializers, status, views
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.tokens import user_of
from barnraise.errors import DiskFull, Refusal, means_full_disk

log = logging.getLogger(__name__)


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


class AlwaysJson(DefaultContentNegotiation):
    """A download names its type in the URL, so an Accept header of `text/csv` must not be refused."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Strict(serializers.Serializer[Any]):
    """Refuses a field that it does not know, since a misspelt one would otherwise pass for its default."""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := set(self.initial_data) - set(self.fields):
            message = f"This field cannot be set here. These can: {', '.join(self.fields)}."
            raise serializers.ValidationError(dict.fromkeys(sorted(unknown), message))
        return attrs


def validated(shape: type[serializers.Serializer[Any]], data: Any, **options: Any) -> dict[str, Any]:
    serializer = shape(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def caller(request: Request) -> User:
    """The signed-in user of a request that has passed its permission check."""
    assert isinstance(request.user, User)
    return request.user


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, DiskFull) or means_full_disk(error):
        return Response({"detail": str(DiskFull())}, status.HTTP_507_INSUFFICIENT_STORAGE)
    # Postgres refuses some input itself, such as a NUL in a name that is looked up.
    if isinstance(error, (Refusal, DataError)):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, (RequestDataTooBig, TooManyFilesSent)):
        detail = "The request is too large. Send fewer files at a time, and data in pieces."
        return Response({"detail": detail}, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
    elif isinstance(error, OperationalError):
        log.warning("The database did not answer: %s", error)
        detail = "The database is not answering. Try again shortly."
        return Response({"detail": detail}, status.HTTP_503_SERVICE_UNAVAILABLE)
    return views.exception_handler(error, context)
