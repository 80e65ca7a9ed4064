"""What a volunteer fetches and uploads. The signed link is the only credential, so any origin may call."""

from collections.abc import Callable
from functools import wraps

from django.core.files.storage import default_storage
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    StreamingHttpResponse,
)
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_http_methods

from apps.dispatch.links import FILES, RESULTS, follow
from apps.dispatch.uploads import AttemptOver, take_upload
from barnraise import limits
from barnraise.errors import DiskFull, Refusal
from barnraise.streaming import stream

View = Callable[[HttpRequest, str], HttpResponseBase]

HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, PUT",
    "Access-Control-Allow-Headers": "Content-Type",
    "Cache-Control": "private, no-store",
}


def for_any_origin(view: View) -> View:
    @wraps(view)
    def respond(request: HttpRequest, ticket: str) -> HttpResponseBase:
        try:
            response = view(request, ticket)
        except (Http404, FileNotFoundError):
            response = JsonResponse({"detail": "This link has expired, or leads to nothing."}, status=404)
        except Refusal as refusal:
            # A browser takes a 400 for the job's fault, and is then given no more of that job.
            status = {DiskFull: 507, AttemptOver: 409}.get(type(refusal), 400)
            response = JsonResponse({"detail": str(refusal)}, status=status)
        for name, value in HEADERS.items():
            response[name] = value
        return response

    return respond


@require_GET
@for_any_origin
def stored_file(request: HttpRequest, ticket: str) -> HttpResponseBase:
    file = default_storage.open(follow(FILES, ticket))
    headers = {"Content-Type": "application/octet-stream", "Content-Length": file.size}
    return StreamingHttpResponse(stream(file.chunks(limits.MIB), file), headers=headers)


@csrf_exempt
@require_http_methods(["OPTIONS", "PUT"])
@for_any_origin
def upload_result(request: HttpRequest, ticket: str) -> HttpResponseBase:
    if request.method == "PUT":
        take_upload(int(follow(RESULTS, ticket)), request.read)
    return HttpResponse(status=204)
