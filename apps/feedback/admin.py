from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import truncatechars
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from apps.feedback.models import Answer, Comment
from apps.feedback.review import summary_of, write_csv

GIVEN = ("created_at", "site", "part", "smoothness", "opinion", "comment")
MEASURED = ("browser", "browser_version", "system", "effort", "frame_rate")


class ReviewAdmin(admin.ModelAdmin[Answer]):
    """Reviewers sort and annotate what visitors said, and cannot alter it."""

    fieldsets = [
        (None, {"fields": GIVEN}),
        ("Review", {"fields": ["review", "note"]}),
        ("Their browser", {"fields": MEASURED}),
    ]
    readonly_fields = GIVEN + MEASURED
    list_select_related = ["site"]
    list_per_page = 50
    search_fields = ["comment", "note"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(Answer)
class AnswerAdmin(ReviewAdmin):
    list_display = ["created_at", "site", "part", "smoothness", "opinion", "browser", "excerpt"]
    list_filter = ["part", ("site", admin.RelatedOnlyFieldListFilter), "browser", "created_at"]
    date_hierarchy = "created_at"

    @admin.display(description="comment")
    def excerpt(self, answer: Answer) -> str:
        return truncatechars(answer.comment, 60)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        if isinstance(response, TemplateResponse) and response.context_data and "cl" in response.context_data:
            response.context_data |= summary_of(response.context_data["cl"].queryset)
        return response

    def get_urls(self) -> list[URLPattern]:
        export = path("export/", self.admin_site.admin_view(self.export), name="feedback_answer_export")
        return [export, *super().get_urls()]

    def export(self, request: HttpRequest) -> HttpResponse:
        """The answers that the list shows under the same query string."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            answers = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters as error:
            raise BadRequest("That is not a filter of the list of answers.") from error
        response = HttpResponse(content_type="text/csv; charset=utf-8")
        response["Content-Disposition"] = 'attachment; filename="survey.csv"'
        write_csv(answers, response)
        return response


@admin.register(Comment)
class CommentAdmin(ReviewAdmin):
    list_display = ["created_at", "comment", "part", "review", "note"]
    list_editable = ["review", "note"]
    list_filter = ["review", *AnswerAdmin.list_filter]
    actions = ["mark_reviewed", "flag"]

    class Media:
        css = {"all": ["barnraise/feedback.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Answer]:
        return super().get_queryset(request).exclude(comment="")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        new = self.get_queryset(request).filter(review=Answer.Review.NEW).count()
        return super().changelist_view(request, {"new": new})

    @admin.action(description="Mark as reviewed", permissions=["change"])
    def mark_reviewed(self, request: HttpRequest, comments: QuerySet[Answer]) -> None:
        self.message_user(request, f"{comments.update(review=Answer.Review.REVIEWED)} marked as reviewed.")

    @admin.action(description="Flag", permissions=["change"])
    def flag(self, request: HttpRequest, comments: QuerySet[Answer]) -> None:
        self.message_user(request, f"{comments.update(review=Answer.Review.FLAGGED)} flagged.")
