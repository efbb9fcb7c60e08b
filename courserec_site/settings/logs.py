"""One JSON object per line, on standard error."""

from django.core.exceptions import ImproperlyConfigured

from courserec_site.settings.environment import env

_level = env.text("LOG_LEVEL", "INFO").upper()
if _level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured(f"LOG_LEVEL must be INFO, WARNING or ERROR, not “{_level}”.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "courserec_site.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    # Libraries say what they are sending at INFO, so they are heard from WARNING on.
    "root": {"handlers": ["stderr"], "level": "ERROR" if _level == "ERROR" else "WARNING"},
    "loggers": {
        **{name: {"level": _level} for name in ("courserec_site", "lti", "recommendations")},
        "django": {"handlers": [], "level": "NOTSET"},
        # The development server's access log, whose addresses name students.
        "django.server": {"level": "CRITICAL"},
        # It quotes what was typed as a user name, which may be a password. The admin lists the attempts.
        "axes": {"level": "ERROR"},
    },
}
