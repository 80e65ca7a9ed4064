"""Issuing and checking API tokens."""

import hashlib
import secrets
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import Token

HOME_TOKEN_NAME = "Command line on the server"


def issue_token(user: User, name: str, expires_at: datetime | None = None) -> str:
    """Return the secret, which cannot be had again."""
    token = Token(user=user, name=name, expires_at=expires_at)
    save_with_secret(token)
    return token.secret


def save_with_secret(token: Token) -> None:
    token.secret = f"barn_{secrets.token_hex(32)}"
    token.digest, token.begins_with = _digest(token.secret), token.secret[:11]
    token.save()


def issue_home_token(user: User, current: str = "") -> str:
    """The token for the home's own command line. One that works is kept, so commands outlive a restart."""
    return current if user_of(current) else issue_token(user, HOME_TOKEN_NAME)


def user_of(secret: str) -> User | None:
    now = timezone.now()
    live = Token.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), user__is_active=True)
    token = live.filter(digest=_digest(secret)).select_related("user").first()
    if token is None:
        return None
    if token.used_on != now.date():
        Token.objects.filter(pk=token.pk).update(used_on=now.date())
    return token.user


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
