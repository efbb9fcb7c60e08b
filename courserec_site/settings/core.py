"""Apps, database, templates and languages."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.core.exceptions import ImproperlyConfigured

from courserec_site.settings.environment import HOME, env

_PACKAGE = Path(__file__).resolve().parent.parent

DEBUG = False
ROOT_URLCONF = "courserec_site.urls"
WSGI_APPLICATION = "courserec_site.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "courserec_site",
    "courserec_site.administration.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "lti",
    "recommendations.records",
    "recommendations.records.pending_changes",
    "recommendations.records.uploads",
    "recommendations.records.moodle",
    "recommendations.runs",
    "recommendations.runs.backtests",
    "recommendations.advising.people",
    "recommendations.advising.audit",
    "recommendations.advising.throttling",
    "recommendations.advising.guidance",
    "recommendations.advising.plans",
    "recommendations.advising.degrees",
    "recommendations.advising.casework",
    "recommendations.advising.referrals",
    "recommendations.advising.demand",
    "recommendations.advising.clearance",
    "recommendations.advising.privacy",
    "recommendations.api",
    "recommendations.demo",
]

MIDDLEWARE = [
    "courserec_site.proxy.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "lti.middleware.FrameMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "recommendations.advising.people.middleware.ViewerMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]

_url = env.address("DATABASE_URL", ["postgres", "postgresql", "sqlite"], "postgres://user:password@host/database")
_database: dict[str, Any] = env.db_url_config(_url or "sqlite://")
if not _url:
    _file = HOME / "courserec.sqlite3"
    _database["NAME"] = str(_file)
    # SQLite would let everyone read it, in a home that already existed.
    with suppress(FileExistsError):
        _file.touch(0o600, exist_ok=False)
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        "timeout": 60,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
    }
else:
    # A database that does not answer is an error within seconds, and not a command or a page that hangs.
    _silence = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
    _database["OPTIONS"] = _silence | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}

# In the database, not in Redis: launches and pages must work while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "courserec_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a checkout.
        "DIRS": [_PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"],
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

# Served straight from the packages, so that an installation needs no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LOCALE_PATHS = [_PACKAGE / "locale"]
TIME_ZONE = env.text("TIME_ZONE", "UTC")
try:
    ZoneInfo(TIME_ZONE)
except (ZoneInfoNotFoundError, ValueError, OSError):
    raise ImproperlyConfigured(f"TIME_ZONE must be a name such as Europe/Berlin, not “{TIME_ZONE}”.") from None
USE_TZ = True
