"""An admin whose rows come with something to copy: a snippet or a link."""

from typing import Any, TypeVar

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.http import HttpRequest, HttpResponseRedirect
from django.shortcuts import redirect

Row = TypeVar("Row", bound=Model)


class CopyingAdmin(admin.ModelAdmin[Row]):
    class Media:
        js = ["barnraise/volunteer-admin.js"]
        css = {"all": ["volunteers/admin.css"]}

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        """Whoever adds a row came for what its page shows."""
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", quote(obj.pk))
