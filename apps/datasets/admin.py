from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.contrib.humanize.templatetags.humanize import naturalday
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html

from apps.datasets import lifecycle
from apps.datasets.access import datasets_of, datasets_open_to
from apps.datasets.forms import DatasetForm, NewDatasetForm
from apps.datasets.models import READ_OPTIONS, Dataset
from apps.datasets.page import page_of
from barnraise.errors import Refusal


@admin.register(Dataset)
class DatasetAdmin(admin.ModelAdmin[Dataset]):
    list_display = ["name", "condition", "format", "record_count", "unpacked", "audience", "owner", "added"]
    list_filter = ["state", "format", "audience"]
    list_select_related = ["owner"]
    search_fields = ["name"]
    show_facets = admin.ShowFacets.NEVER

    @admin.display(description="state", ordering="state")
    def condition(self, dataset: Dataset) -> str:
        return format_html('<span class="pill {}">{}</span>', dataset.state, dataset.get_state_display())

    @admin.display(description="records", ordering="records")
    def record_count(self, dataset: Dataset) -> str | None:
        return f"{dataset.records:,}" if dataset.state == Dataset.State.READY else None

    @admin.display(description="size", ordering="size")
    def unpacked(self, dataset: Dataset) -> str | None:
        return filesizeformat(dataset.size) if dataset.size else None

    @admin.display(ordering="created_at")
    def added(self, dataset: Dataset) -> str | None:
        return naturalday(dataset.created_at, "j M Y")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dataset]:
        return datasets_open_to(request.user).order_by("-pk")

    def has_change_permission(self, request: HttpRequest, obj: Dataset | None = None) -> bool:
        return super().has_change_permission(request) and _is_theirs(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Dataset | None = None) -> bool:
        return super().has_delete_permission(request) and _is_theirs(request, obj)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Datasets"})

    def get_fieldsets(self, request: HttpRequest, obj: Dataset | None = None) -> Any:
        described = ("Name and access", {"fields": lifecycle.AMENDABLE})
        if obj is None:
            reading = ("How to read the files", {"fields": READ_OPTIONS, "classes": ["collapse"]})
            return [(None, {"fields": ["range"]}), described, reading]
        if obj.can_retry:
            return [("How to read the files", {"fields": READ_OPTIONS}), described]
        return [described]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, form=DatasetForm if obj else NewDatasetForm, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.is_relation:
            # Without the admin's links to add and edit groups.
            return db_field.formfield(empty_label="Nobody" if db_field.null else None)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if dataset := context["original"]:
            context |= page_of(dataset)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Dataset, form: Any, change: bool) -> None:
        given = form.cleaned_data
        described = {name: given[name] for name in lifecycle.AMENDABLE}
        if not change:
            assert isinstance(request.user, User)
            obj.pk = lifecycle.create_range(request.user, given["range"], **described).pk
            obj.refresh_from_db()
            return
        lifecycle.amend_dataset(obj, **described)
        if "_retry" in request.POST:
            try:
                lifecycle.retry_dataset(obj, **{name: given[name] for name in READ_OPTIONS if name in given})
            except Refusal as refusal:
                messages.error(request, str(refusal))

    def response_add(self, request: HttpRequest, obj: Dataset, post_url_continue: Any = None) -> HttpResponse:
        return HttpResponseRedirect(reverse("admin:datasets_dataset_change", args=[obj.pk]))

    def response_change(self, request: HttpRequest, obj: Dataset) -> HttpResponse:
        if "_retry" not in request.POST:
            messages.success(request, "Saved.")
        return HttpResponseRedirect(request.path)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """The stock page would list every chunk, and name other owners' jobs."""
        datasets = list(objs)
        freed = [f"{d.name}, which frees {filesizeformat(d.stored_size or d.upload_size)}" for d in datasets]
        forbidden = set() if all(_is_theirs(request, d) for d in datasets) else {"another owner's dataset"}
        in_use = [
            f"{count} {'job that uses' if count == 1 else 'jobs that use'} {dataset.name}"
            for dataset in datasets
            if (count := dataset.jobs.count())
        ]
        return freed, {"datasets": len(datasets)}, forbidden, in_use

    def delete_model(self, request: HttpRequest, obj: Dataset) -> None:
        lifecycle.delete_dataset(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Dataset]) -> None:
        for dataset in queryset:
            lifecycle.delete_dataset(dataset)


def _is_theirs(request: HttpRequest, dataset: Dataset | None) -> bool:
    return dataset is None or datasets_of(request.user).filter(pk=dataset.pk).exists()
