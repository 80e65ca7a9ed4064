"""The content security policy of every page that does not set its own."""

import secrets

from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from barnraise.storage import storage_origin

HEADER = "Content-Security-Policy"


def policy(style_nonce: str) -> str:
    return "; ".join(
        [
            "default-src 'none'",
            "script-src 'self'",
            f"style-src 'self' 'nonce-{style_nonce}'",
            "img-src 'self' data:",
            "font-src 'self'",
            f"connect-src 'self' {storage_origin()}".strip(),
            "frame-src 'self'",
            "worker-src 'self' blob:",
            "form-action 'self'",
            "base-uri 'none'",
            "frame-ancestors 'none'",
        ]
    )


class ContentSecurityPolicy(MiddlewareMixin):
    """Templates find `request.csp_nonce`, for libraries that write a <style> element."""

    def process_request(self, request: HttpRequest) -> None:
        request.csp_nonce = secrets.token_urlsafe(16)  # type: ignore[attr-defined]

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.setdefault(HEADER, policy(request.csp_nonce))  # type: ignore[attr-defined]
        return response
