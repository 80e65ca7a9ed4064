from django.contrib import admin
from django.http import HttpRequest

from apps.snake.models import Score


@admin.register(Score)
class ScoreAdmin(admin.ModelAdmin[Score]):
    """Staff can remove an entry, and cannot make or alter one."""

    list_display = ["name", "apples", "published_at"]
    search_fields = ["name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Score | None = None) -> bool:
        return False
