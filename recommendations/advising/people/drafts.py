"""Keeps what someone has typed into a form until that form is saved. `drafts.js` is the browser's half.

Drafts are kept on the server, because a frame may have no storage and a shared computer must not keep a note.
"""

from collections.abc import Collection, Mapping
from itertools import islice
from urllib.parse import unquote

from django.db import transaction
from django.db.models import Q

from recommendations.advising.people.models import PATH_LENGTH, Draft, Person
from recommendations.records.models import Student

MAX_FIELDS, MAX_VALUE = 30, 100_000
# Beyond this many fields in all, a person's oldest drafts are dropped.
_MAX_KEPT = 300


@transaction.atomic
def save(person: Person, page: str, action: str, fields: Mapping[str, str], student: Student | None) -> None:
    """Replace the draft of the form on `page` that posts to the path `action`. No fields remove it."""
    # Locking the person makes two tabs save one after the other.
    Person.objects.select_for_update().get(pk=person.pk)
    own = Draft.objects.filter(person=person)
    own.filter(action=_storable(action)).delete()
    Draft.objects.bulk_create(
        Draft(
            person=person,
            student=student,
            page=_storable(page),
            action=_storable(action),
            name=_storable(name),
            value=_storable(value, MAX_VALUE),
        )
        for name, value in islice(fields.items(), MAX_FIELDS)
        if name != "csrfmiddlewaretoken"
    )
    own.filter(pk__in=list(own.order_by("-pk").values_list("pk", flat=True)[_MAX_KEPT:])).delete()


def keep_refused(person: Person, page: str, action: str, fields: Mapping[str, str], student: Student | None) -> None:
    """Keep a form that arrived after the session had ended. The next launch leads back to its page."""
    draft = Draft.objects.filter(person=person, action=_storable(action))
    # The browser has usually saved it already, and knows better which fields were typed.
    if not draft.exists():
        save(person, page, action, fields, student)
    draft.update(interrupted=True)


def take_interrupted_page(person: Person) -> str:
    """The page on which the end of a session last interrupted this person. It is given only once."""
    interrupted = Draft.objects.filter(person=person, interrupted=True)
    page = interrupted.order_by("-pk").values_list("page", flat=True).first()
    if page is not None:
        interrupted.update(interrupted=False)
    return page or ""


def drop(person: Person, action: str, names: Collection[str]) -> None:
    """Several forms may post to one path, so only the fields that were sent are dropped."""
    Draft.objects.filter(person=person, action=_storable(action), name__in=list(map(_storable, names))).delete()


def for_page(person: Person, path: str, student: Student | None) -> dict[str, dict[str, str]]:
    """By form action and field name, the drafts that the page at the (URL-encoded) `path` may need."""
    wanted = Q(page=path) | Q(page__startswith=f"{path}?") | Q(action=_storable(unquote(path)))
    if student:
        wanted |= Q(student=student)
    forms: dict[str, dict[str, str]] = {}
    for draft in Draft.objects.filter(wanted, person=person):
        forms.setdefault(draft.action, {})[draft.name] = draft.value
    return forms


def _storable(text: str, length: int = PATH_LENGTH) -> str:
    return text.replace("\0", "")[:length]
