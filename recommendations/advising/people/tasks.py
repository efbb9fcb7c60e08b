from datetime import timedelta

from django.utils import timezone

from lti import upkeep
from recommendations.advising.people.models import KEEP_UNMATCHED, Person, Visit
from recommendations.jobs.periodic import every


@every(timedelta(minutes=15))
def tidy_launches() -> None:
    now = timezone.now()
    upkeep.tidy()
    Visit.objects.filter(expires_at__lt=now).delete()
    # Blanked and not deleted: a former advisor's notes may still point at the row.
    strangers = Person.objects.filter(student=None, advisor=None, launched_at__lt=now - KEEP_UNMATCHED)
    strangers.exclude(name="", email="", username="", id_number="").update(
        name="", email="", username="", id_number="", id_number_trusted=False
    )
