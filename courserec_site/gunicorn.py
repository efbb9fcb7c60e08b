"""Settings for `gunicorn -c python:courserec_site.gunicorn`. Options on the command line win."""

import gc
import os
from importlib import import_module

wsgi_app = "courserec_site.wsgi"
bind = "127.0.0.1:8000"
workers = int(os.environ.get("WEB_CONCURRENCY", 0)) or min(os.cpu_count() or 1, 8)
threads = 4
preload_app = True
control_socket_disable = True


def when_ready(server: object) -> None:
    """Load once, before the workers fork, what each would otherwise load during its first student's request."""
    import_module("courserec_site.urls")
    # Otherwise each full garbage collection would go through all that was imported, and hold up a page meanwhile.
    gc.freeze()
    # A page makes many thousands of objects that are gone when it ends, and Python would look through them every 700.
    gc.set_threshold(50_000)
