"""What gunicorn serves."""

import os
import sys
from contextlib import suppress

from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, connection

from courserec_site.schema import check_database

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "courserec_site.settings")

try:
    application = get_wsgi_application()
    # A database that is down for a moment does not stop the start: /readyz reports it.
    with suppress(OperationalError):
        check_database()
    connection.close()
except ImproperlyConfigured as error:
    print(f"Error: {error}", file=sys.stderr)
    # The status at which gunicorn gives up instead of starting another worker.
    sys.exit(4)
