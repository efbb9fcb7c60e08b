from datetime import timedelta

from django.utils import timezone

from lti import upkeep
from recommendations.advising.people.automatic_links import erased
from recommendations.advising.people.models import KEEP_UNMATCHED, Draft, Person, Site, Visit, WantedPage
from recommendations.jobs.periodic import every


@every(timedelta(minutes=15))
def tidy_launches() -> None:
    now = timezone.now()
    upkeep.tidy()
    # An expired session is kept as long as a draft, because a form that is still open may yet be sent with it.
    Visit.objects.filter(expires_at__lt=now - Draft.LIFETIME).delete()
    Draft.objects.filter(saved_at__lt=now - Draft.LIFETIME).delete()
    WantedPage.objects.filter(asked_at__lt=now - WantedPage.LIFETIME).delete()
    unlinked = Person.objects.filter(student=None, advisor=None)
    at_home = unlinked.filter(issuer__in=Site.objects.filter(owns_ids=True).values("issuer"), dismissed=True)
    Person.objects.filter(pk__in=[person.pk for person in erased(at_home)]).delete()
    # Blanked and not deleted: a former advisor's notes may still point at the row.
    strangers = unlinked.filter(launched_at__lt=now - KEEP_UNMATCHED)
    strangers.exclude(name="", email="", username="", id_number="").update(
        name="", email="", username="", id_number="", id_number_trusted=False
    )
