"""Django settings, all taken from the environment."""

import os
from pathlib import Path

import dj_database_url

PACKAGE = Path(__file__).parent
HOME = Path(os.environ.get("BARNRAISE_HOME", "/tmp/barnraise-home"))
SECRET_KEY = os.environ.get("BARNRAISE_SECRET_KEY", "x")
REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379/0")
PUBLIC_URL = os.environ.get("BARNRAISE_PUBLIC_URL", "")
SHARE_SCANS = os.environ.get("BARNRAISE_SHARE_SCANS", "1") == "1"
CORES = int(os.environ.get("BARNRAISE_CORES", os.cpu_count() or 1))

INSTALLED_APPS = [
    "apps.snake",
    "apps.feedback",
    "apps.monitor",
    "apps.hybrid",
    "apps.dispatch",
    "apps.jobs",
    "apps.volunteers",
    "apps.datasets",
    "apps.accounts",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "knox",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
DATABASES = {"default": dj_database_url.config(default="postgres:///barnraise")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = HOME / "storage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "assets"]
TIME_ZONE = "UTC"
