"""API tokens in the admin: made here, shown once, revoked by deleting."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from apps.accounts.models import Token
from apps.accounts.tokens import save_with_secret


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    list_display = ["name", "user", "begins_with", "created_at", "expires_at", "used_on"]
    ordering = ["-created_at"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        tokens = super().get_queryset(request).select_related("user")
        assert isinstance(request.user, User)
        return tokens if request.user.is_superuser else tokens.filter(user=request.user)

    def get_fields(self, request: HttpRequest, obj: Token | None = None) -> Any:
        return self.list_display if obj else ["name", "expires_at"]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: action for name, action in super().get_actions(request).items() if name == "revoke"}

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Token, form: ModelForm[Token], change: bool) -> None:
        assert isinstance(request.user, User)
        obj.user = request.user
        save_with_secret(obj)

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: Any = None) -> HttpResponse:
        # In the reply itself: a message would carry the secret through a cookie or the session.
        context = {
            **self.admin_site.each_context(request),
            "title": f"Your token “{obj.name}”",
            "secret": obj.secret,
            "server": request.build_absolute_uri("/").rstrip("/"),
        }
        return TemplateResponse(request, "accounts/new_token.html", context)

    @admin.action(description="Revoke selected tokens", permissions=["delete"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        self.log_deletions(request, tokens)
        count, _ = tokens.delete()
        self.message_user(request, f"Revoked {count} token{'s' * (count != 1)}.")
