"""Signed addresses that stop working at a set time. Whoever was given one needs no other credential."""

import math
import time

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.signing import BadSignature, Signer
from django.http import Http404

FILES = "volunteer/files/"
RESULTS = "volunteer/results/"


def file_link(stored_name: str, *, seconds: float) -> str:
    if settings.STORAGE_IS_REMOTE:
        return default_storage.url(stored_name, expire=math.ceil(seconds))  # type: ignore[call-arg]
    return _link(FILES, stored_name, seconds)


def result_link(attempt_id: int, *, seconds: float) -> str:
    return _link(RESULTS, str(attempt_id), seconds)


def follow(kind: str, ticket: str) -> str:
    """What a link was made for."""
    try:
        expiry, _, subject = Signer(salt=kind, sep="~").unsign(ticket).partition("/")
    except BadSignature as error:
        raise Http404 from error
    if time.time() > int(expiry):
        raise Http404
    return subject


def _link(kind: str, subject: str, seconds: float) -> str:
    return f"/{kind}{Signer(salt=kind, sep='~').sign(f'{math.ceil(time.time() + seconds)}/{subject}')}"
