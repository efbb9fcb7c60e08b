"""Which site the ids in the records belong to."""

from django.db import transaction

from lti.models import Platform
from recommendations.advising.people.automatic_links import relink_all
from recommendations.advising.people.models import LinkedBy, Person, Site
from recommendations.records.moodle.models import Site as MoodleSite


def follow_platforms() -> None:
    """Keep a rule for each registered issuer. The first one owns the ids.

    A rule stays once anyone has launched from its site, so that removing that site never hands its students' records to
    the accounts that have the same numbers on another.
    """
    unused = Site.objects.exclude(issuer__in=Platform.objects.values("issuer"))
    unused = unused.exclude(issuer__in=Person.objects.values("issuer"))
    if unused.filter(owns_ids=True).exists():
        _withdraw_lock()
    unused.delete()
    for platform in Platform.objects.order_by("pk"):
        Site.objects.get_or_create(issuer=platform.issuer, defaults={"owns_ids": not Site.objects.exists()})


def save_rule(site: Site) -> None:
    with transaction.atomic():
        if site.owns_ids != Site.objects.filter(pk=site.pk, owns_ids=True).exists():
            _withdraw_lock()
        if site.owns_ids:
            Site.objects.exclude(pk=site.pk).update(owns_ids=False)
        site.save()
    relink_all(Person.objects.all())


def other_sites() -> list[str]:
    """The registered sites whose accounts the records do not name."""
    return list(Site.objects.filter(owns_ids=False).values_list("issuer", flat=True))


def forget_id_numbers() -> None:
    """Once the lock is in doubt, a number counts again only from a launch after the next confirmation."""
    Person.objects.filter(id_number_trusted=True).update(id_number_trusted=False, id_number="")
    relink_all(Person.objects.filter(student_by=LinkedBy.ID_NUMBER))


def _withdraw_lock() -> None:
    """It was confirmed for the site that owned the ids, and says nothing about the next."""
    MoodleSite.objects.update(id_number_locked=False)
    forget_id_numbers()
