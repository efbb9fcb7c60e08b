"""What a verified launch leads to. The settings name these for the `lti` app."""

from datetime import timedelta

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from lti.deep_linking import Activity
from lti.messages import Launch
from recommendations.advising.people import automatic_links, relaunching, sessions
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.middleware import use_form_secret
from recommendations.advising.people.models import LinkedBy, Person, Site, new_form_secret
from recommendations.records.models import Advisor
from recommendations.records.moodle.models import Site as MoodleSite

ACTIVITIES = [
    Activity(_("My next semester"), _("Students see which courses to take next, and why."), {"view": "student"}),
    Activity(_("Advising"), _("Appointed advisors see which of their students may need help."), {"view": "advisor"}),
]
# A form that has been open for longer than this need not survive the next launch.
_FORM_LIFETIME = timedelta(days=2)


def open_session(request: HttpRequest, launch: Launch) -> HttpResponse:
    end_session(request, launch)
    if (person := _remember(launch)) is None:
        with translation.override(launch.language):
            return render(request, "people/erased.html", {"contact": Site.contact_for(launch.platform.issuer)})
    sessions.end_shortly(request)
    page = relaunching.take_wanted_page(request, person) or landing_page(Viewer.of(person), launch.custom.get("view"))
    response = HttpResponseRedirect(page, status=303)
    relaunching.forget_wanted_page(request.COOKIES, response)
    response.set_cookie(sessions.COOKIE, sessions.open_visit(person, launch.platform), httponly=True)
    use_form_secret(request, person)
    get_token(request)
    if CookieStorage.cookie_name in request.COOKIES:
        response.delete_cookie(CookieStorage.cookie_name)
    # An administrator who used this browser before is signed out. Their cookie is not sent here, but can be removed.
    response.delete_cookie(settings.SESSION_COOKIE_NAME, settings.SESSION_COOKIE_PATH, samesite="Lax")
    response.cookies[settings.SESSION_COOKIE_NAME]["secure"] = settings.SESSION_COOKIE_SECURE
    return response


def end_session(request: HttpRequest, launch: Launch | None = None) -> None:
    """End the browser's session, unless it is that of the person in `launch`."""
    visit = sessions.browsers_visit(request)
    if launch:
        visit = visit.exclude(person__issuer=launch.platform.issuer, person__sub=launch.sub)
    visit.delete()


def landing_page(viewer: Viewer, wish: object = None) -> str:
    """Any teacher can set `wish`, so it only chooses between pages that the viewer may open anyway."""
    if viewer.advisor and (wish == "advisor" or not viewer.student):
        return reverse("casework:queue")
    return reverse("guidance:next" if viewer.student else "people:home")


def _remember(launch: Launch) -> Person | None:
    """Store what the launch says of the person. Of someone who was erased, and is no advisor, nothing is stored."""
    site = Site.objects.filter(issuer=launch.platform.issuer).first() or Site()
    with transaction.atomic():
        person, _created = Person.objects.select_for_update().get_or_create(
            issuer=launch.platform.issuer,
            sub=launch.sub,
            defaults={"student_by": LinkedBy.NOTHING, "advisor_by": LinkedBy.NOTHING},
        )
        if person.launched_at < timezone.now() - _FORM_LIFETIME:
            person.form_secret = new_form_secret()
        person.launched_at, person.locale = timezone.now(), launch.language
        person.is_teacher, person.activity_id = launch.is_teacher, launch.activity_id
        person.name, person.email, person.id_number = launch.name, launch.email, launch.id_number
        person.id_number_trusted = site.owns_ids and bool(launch.id_number) and MoodleSite.has_locked_id_numbers()
        # With name sharing off no username arrives, and the last one known stays.
        person.username = launch.username.lower() or person.username
        if site.owns_ids and automatic_links.erased([person]):
            if not person.advisor_id and not Advisor.objects.filter(moodle_user_id=person.sub).exists():
                person.delete()
                return None
            person.name = person.email = person.id_number = person.username = ""
            person.id_number_trusted, person.dismissed = False, True
            # The username that showed them to be erased is not kept, so a link is ruled out as staff would do it.
            person.student, person.student_by = None, LinkedBy.STAFF
        if person.student_id or person.advisor_id:
            for field, blank in person.spare_hints().items():
                setattr(person, field, blank)
        person.save()
    if launch.username and person.username:
        # Usernames are unique on a site, so an account that had this one has been renamed.
        Person.objects.filter(issuer=person.issuer, username=person.username).exclude(pk=person.pk).update(username="")
    automatic_links.relink([person])
    return person
