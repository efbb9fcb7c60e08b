from datetime import timedelta

from django.utils import timezone

from recommendations.jobs.periodic import every
from recommendations.records.uploads import flow
from recommendations.records.uploads.models import Upload


@every(timedelta(hours=1))
def discard_forgotten() -> None:
    flow.discard(Upload.objects.filter(created_at__lt=timezone.now() - flow.KEPT_FOR).exclude(state__in=Upload.ACTIVE))
