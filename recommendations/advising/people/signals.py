"""Keeps the stored links, and so the admin's queue, up to date when a site or an advisor is edited."""

from typing import Any

from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from lti.models import Platform
from recommendations.advising.people.automatic_links import relink_all
from recommendations.advising.people.models import Person
from recommendations.advising.people.sites import follow_platforms, forget_id_numbers
from recommendations.records.models import Advisor
from recommendations.records.moodle.models import Site as MoodleSite


@receiver([post_save, post_delete], sender=Platform)
def platforms_changed(raw: bool = False, **kwargs: Any) -> None:
    if not raw:
        follow_platforms()


@receiver(post_save, sender=MoodleSite)
def lock_changed(raw: bool, **kwargs: Any) -> None:
    if not raw and not MoodleSite.has_locked_id_numbers():
        forget_id_numbers()


@receiver(post_save, sender=Advisor)
def advisor_changed(instance: Advisor, raw: bool, **kwargs: Any) -> None:
    if not raw:
        relink_all(Person.objects.filter(Q(sub=instance.moodle_user_id) | Q(advisor=instance)))
