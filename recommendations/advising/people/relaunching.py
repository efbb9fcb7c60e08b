"""Leads a browser that has no session through a fresh launch to the page that it asked for.

A new tab does not get the cookies of Moodle's frame, and a link in an e-mail has none either. Such a link names its
person in the signed parameter `via`. That opens nothing: it says which Moodle activity can launch them, and for whose
next launch the page is to be remembered. For a link without it, a cookie remembers the page.
"""

from collections.abc import Mapping
from contextlib import suppress

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.encoding import escape_uri_path
from django.utils.http import url_has_allowed_host_and_scheme

from lti.addresses import with_query
from lti.moodle_urls import launch_url
from recommendations.advising.people import drafts
from recommendations.advising.people.models import PATH_LENGTH, Person, Site, WantedPage

VIA = "via"
_COOKIE = f"{settings.LTI_COOKIE_PREFIX}wanted"
_SALT = "people.relaunching"
# The most used activity is found among this many of the latest launches.
_SAMPLE = 200


def link_for(person: Person | None, path: str) -> str:
    """An address for e-mails and new tabs that leads to `path`, by a fresh launch if need be."""
    url = settings.PUBLIC_URL + path
    return with_query(url, **{VIA: token_for(person)}) if person else url


def token_for(person: Person) -> str:
    return Signer(salt=_SALT, sep=".").sign(str(person.pk))


def person_named_by(request: HttpRequest) -> Person | None:
    with suppress(BadSignature):
        return Person.objects.filter(pk=Signer(salt=_SALT, sep=".").unsign(request.GET.get(VIA, ""))).first()
    return None


def page_asked_for(request: HttpRequest) -> str:
    """The request's path and query, without `via`."""
    query = request.GET.copy()
    query.pop(VIA, None)
    return escape_uri_path(request.path) + (f"?{query.urlencode()}" if query else "")


def remember(person: Person, page: str) -> None:
    """Have the person's next launch lead to this page."""
    if 0 < len(page) <= PATH_LENGTH:
        WantedPage.objects.filter(person=person, page=page).delete()
        WantedPage.objects.create(person=person, page=page)


def relaunch(request: HttpRequest, person: Person | None, role: str) -> HttpResponse | None:
    """Remember the page and send the browser to Moodle. None where no activity is known that could launch it."""
    page = page_asked_for(request)
    if person:
        remember(person, page)
    if person and person.activity_id:
        return HttpResponseRedirect(launch_url(person.issuer, person.activity_id))
    issuer = person.issuer if person else Site.objects.filter(owns_ids=True).values_list("issuer", flat=True).first()
    if not issuer or not (activity_id := _most_used_activity(issuer, role)):
        return None
    response = HttpResponseRedirect(launch_url(issuer, activity_id))
    if person is None:
        response.set_signed_cookie(_COOKIE, page, _SALT, max_age=WantedPage.LIFETIME, httponly=True)
    return response


def take_wanted_page(request: HttpRequest, person: Person) -> str:
    """The page that this launch was made for, if any. Several tabs that launch together each get one of theirs."""
    recent = WantedPage.objects.filter(person=person, asked_at__gt=timezone.now() - WantedPage.LIFETIME)
    interrupted = drafts.take_interrupted_page(person)
    page = request.get_signed_cookie(_COOKIE, "", _SALT, WantedPage.LIFETIME)
    if not page:
        taken = (wanted.page for wanted in recent.order_by("-pk") if wanted.delete()[0])
        page = next(taken, interrupted)
    return page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else ""


def forget_wanted_page(cookies: Mapping[str, str], response: HttpResponse) -> None:
    if _COOKIE in cookies:
        response.delete_cookie(_COOKIE)


def _most_used_activity(issuer: str, role: str) -> int | None:
    """The activity through which most of the latest people in this role came. Others are likeliest to have it too."""
    people = Person.objects.filter(issuer=issuer).exclude(activity_id=None)
    people = people.filter(is_teacher=True) if role == "teacher" else people.exclude(**{role: None})
    latest = Person.objects.filter(pk__in=people.order_by("-launched_at")[:_SAMPLE])
    return latest.values_list("activity_id", flat=True).annotate(uses=Count("*")).order_by("-uses").first()
