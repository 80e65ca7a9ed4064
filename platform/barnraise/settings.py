"""Django settings, all taken from the environment. docs/operations.md lists the variables."""

import os
import secrets
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from barnraise import limits
from barnraise.home import current_home
from barnraise.running.addresses import database_url, redis_url


def _listed(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


# Lets annotated code write ModelAdmin[Job], as the type stubs ask.
django_stubs_ext.monkeypatch()

_home = current_home()

PACKAGE = Path(__file__).parent
HOME = _home.path
DEBUG = os.environ.get("BARNRAISE_DEBUG") == "1"
# Whatever serves has made its key by now. The throwaway is for commands that need no home.
SECRET_KEY = os.environ.get("BARNRAISE_SECRET_KEY") or _home.secret_key() or secrets.token_urlsafe(50)
SHARE_SCANS = os.environ.get("BARNRAISE_SHARE_SCANS", "1") == "1"
CORES = int(os.environ.get("BARNRAISE_CORES", os.cpu_count() or 1))
UPLINK_MBIT = float(os.environ.get("BARNRAISE_UPLINK_MBIT", "100"))
KEEP_ATTEMPTS_DAYS = int(os.environ.get("BARNRAISE_KEEP_ATTEMPTS_DAYS", "30"))
METRICS_TOKEN = os.environ.get("BARNRAISE_METRICS_TOKEN", "")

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
    "barnraise",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "servestatic",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "barnraise.web.csp.ContentSecurityPolicy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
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
ROOT_URLCONF = "barnraise.urls"
ASGI_APPLICATION = "barnraise.asgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# Addresses

PUBLIC_URL = os.environ.get("BARNRAISE_PUBLIC_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
PROXIES = [ip_network(proxy, strict=False) for proxy in _listed("BARNRAISE_PROXIES")]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_listed("BARNRAISE_ALLOWED_HOSTS")]
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    # The local command line, probes and scrapers reach the process itself, which speaks no TLS.
    SECURE_REDIRECT_EXEMPT = ["^api/v1/", "^healthz$", "^metrics$"]
    # Browsers' preload lists ask for a year, so a month commits the host name to nothing lasting.
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Postgres and Redis

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": dj_database_url.parse(database_url(_home), conn_health_checks=True)}
# Daphne gives each request a thread, so it needs a pool. A pool does not survive Celery's forks,
# so there each process keeps one connection.
if _pool_size := int(os.environ.get("BARNRAISE_DB_POOL", "0")):
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 2, "max_size": _pool_size}
else:
    DATABASES["default"]["CONN_MAX_AGE"] = None

REDIS_URL = redis_url(_home)
# Unlike the core layer, this one subscribes again after Redis is wiped, its groups never expire, and it
# makes no long blocking read for redis-py's five-second timeout to cut off.
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
}

# Files

MEDIA_ROOT = Path(os.environ.get("BARNRAISE_STORAGE") or _home.storage)
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "barnraise.storage.DiskStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STORAGE_IS_REMOTE = bool(os.environ.get("BARNRAISE_S3_BUCKET"))
if STORAGE_IS_REMOTE:
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": os.environ["BARNRAISE_S3_BUCKET"],
            "endpoint_url": os.environ.get("BARNRAISE_S3_ENDPOINT"),
            "signature_version": "s3v4",
            # As on disk, a name that is taken is never written over.
            "file_overwrite": False,
            # Left to guess, it would mark a chunk as gzip-encoded, and browsers would unpack it on the way.
            "object_parameters": {"ContentType": "application/octet-stream"},
            "max_memory_size": 16 * limits.MIB,
        },
    }
# A piece of an upload is read whole anyway, so a temporary file would only be one more copy.
FILE_UPLOAD_MAX_MEMORY_SIZE = limits.UPLOAD_PIECE_BYTES
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
# barnraise.web.bodies has already bounded each request by its path.
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.OWNER_REQUEST_BYTES

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "assets"]
SERVESTATIC_USE_FINDERS = True

# Signing in

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ["UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword"]
]
AXES_FAILURE_LIMIT = limits.FAILED_SIGN_INS
AXES_COOLOFF_TIME = timedelta(minutes=limits.SIGN_IN_LOCK_MINUTES)
# By network, not by name: a stranger must not be able to lock an owner out from afar.
AXES_LOCKOUT_PARAMETERS = ["ip_address"]
AXES_CLIENT_IP_CALLABLE = "barnraise.web.proxies.sign_in_address"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_COOLOFF_MESSAGE = f"Too many failed sign-ins. Try again in {limits.SIGN_IN_LOCK_MINUTES} minutes."
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.accounts.api.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["apps.accounts.api.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.accounts.api.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "apps.accounts.api.Pages",
    "EXCEPTION_HANDLER": "apps.accounts.api.handle_exception",
    # An answer may hold half a surrogate pair, which only an escape can carry.
    "UNICODE_JSON": False,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    # REMOTE_ADDR is already the real address, so throttles must not read X-Forwarded-For.
    "NUM_PROXIES": 0,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Barnraise",
    "VERSION": "1",
    "DESCRIPTION": "Datasets, jobs and answers. Make a token in the admin, under API tokens.",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay beside their field: as shared components, the two kinds of `state` would collide.
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

# Logs

_level = os.environ.get("BARNRAISE_LOG_LEVEL", "INFO").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": _level},
        "barnraise": {"level": _level},
        "django": {"handlers": [], "level": "WARNING"},
        # Every 404 is a warning, and its path may hold a signed link.
        "django.request": {"level": "ERROR"},
    },
}
