"""Production settings, one module per concern. `docs/settings.md` lists the environment variables."""
# ruff: noqa: F403

from courserec_site.settings.api import *
from courserec_site.settings.core import *
from courserec_site.settings.environment import *
from courserec_site.settings.launch import *
from courserec_site.settings.logs import *
from courserec_site.settings.mail import *
from courserec_site.settings.queue import *
from courserec_site.settings.security import *
