"""The Celery app. `courserec worker` and `courserec beat` start it."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "courserec_site.settings")

app = Celery("courserec")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["recommendations.jobs"], related_name="running")
app.set_default()
