"""The production settings, with all that the demo changes."""
# ruff: noqa: F403

from courserec_site.settings import *
from courserec_site.settings.environment import HOME

ADMIN_SECOND_FACTOR = False
# A records folder may hold real addresses, and nobody must get mail from a demo.
EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
EMAIL_FILE_PATH = HOME / "mail"
