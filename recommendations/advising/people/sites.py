"""Which site the ids in the records belong to."""

from django.db import transaction

from lti.models import Platform
from recommendations.advising.people.matching import relink_all
from recommendations.advising.people.models import Person, Site


def follow_platforms() -> None:
    """Keep a rule for each registered issuer. The first one owns the ids.

    A rule stays once anyone has launched from its site, so that removing that site never hands its students' records to
    the accounts that have the same numbers on another.
    """
    unused = Site.objects.exclude(issuer__in=Platform.objects.values("issuer"))
    unused.exclude(issuer__in=Person.objects.values("issuer")).delete()
    for platform in Platform.objects.order_by("pk"):
        Site.objects.get_or_create(issuer=platform.issuer, defaults={"owns_ids": not Site.objects.exists()})


def save_rule(site: Site) -> None:
    with transaction.atomic():
        if site.owns_ids:
            Site.objects.exclude(pk=site.pk).update(owns_ids=False)
        if not site.id_number_locked:
            Person.objects.filter(issuer=site.issuer, id_number_trusted=True).update(
                id_number_trusted=False, id_number=""
            )
        site.save()
    relink_all(Person.objects.all())
