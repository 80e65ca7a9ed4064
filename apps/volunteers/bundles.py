"""The built scripts that run on visitors' pages."""

from pathlib import Path

from django.conf import settings
from django.templatetags.static import static


def _path(name: str) -> Path:
    return Path(settings.PACKAGE, "assets", "barnraise", f"{name}.js")


def bundle_text(name: str) -> str:
    return _path(name).read_text(encoding="utf-8")


def bundle_url(name: str) -> str:
    return f"{static(f'barnraise/{name}.js')}?v={version_of(name)}"


def version_of(*names: str) -> str:
    """It changes with the files, so that a page told to reload its script cannot get the old one."""
    return f"{max(_path(name).stat().st_mtime_ns for name in names):x}"
