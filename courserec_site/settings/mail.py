"""Outgoing e-mail. Without EMAIL_URL there is no host, and advisors are told that nothing can be sent."""

from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from courserec_site.settings.environment import PUBLIC_URL, env

# Django's other backends would print students' mail to a log, or drop it.
_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_FORM = "EMAIL_URL must look like smtp+tls://user:password@host:587, or begin with smtp+ssl:// or smtp://."

try:
    _url = urlsplit(env.text("EMAIL_URL"))
    EMAIL_PORT = _url.port or _PORTS.get(_url.scheme, 25)
except ValueError:
    # Not chained: the error may quote a part of the password.
    raise ImproperlyConfigured(_FORM) from None
if env.text("EMAIL_URL") and (_url.scheme not in _PORTS or not _url.hostname or _url.query):
    raise ImproperlyConfigured(_FORM)
if _url.scheme == "smtp" and _url.password and _url.hostname not in ("localhost", "127.0.0.1", "::1"):
    raise ImproperlyConfigured("EMAIL_URL would send its password unencrypted. Use smtp+tls:// or smtp+ssl://.")

EMAIL_HOST = _url.hostname or ""
EMAIL_HOST_USER = unquote(_url.username or "")
EMAIL_HOST_PASSWORD = unquote(_url.password or "")
EMAIL_USE_TLS = _url.scheme == "smtp+tls"
EMAIL_USE_SSL = _url.scheme == "smtp+ssl"
EMAIL_TIMEOUT = 20

DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", f"Courserec <courserec@{urlsplit(PUBLIC_URL).hostname}>")
if env.text("EMAIL_FROM") and ("@" not in parseaddr(DEFAULT_FROM_EMAIL)[1] or "\n" in DEFAULT_FROM_EMAIL):
    raise ImproperlyConfigured("EMAIL_FROM must look like Student Advising <advising@example.edu>.")
