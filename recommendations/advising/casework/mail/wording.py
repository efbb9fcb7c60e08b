"""Templates for messages: the built-in ones, the institution's, and each advisor's own."""

from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import one_line
from recommendations.advising.casework.mail.placeholders import fill_placeholders
from recommendations.advising.casework.models import Baseline, MailPreference, Template
from recommendations.advising.guidance.inputs import written
from recommendations.advising.people.access import Viewer
from recommendations.engine.errors import InputError
from recommendations.records.models import Institution, Student

MOST_TEMPLATES = 50


def templates_for(viewer: Viewer) -> dict[str, Template]:
    """By key: the advisor's own, the institution's, then those that are built in and not replaced by name."""
    stored = Template.objects.filter(Q(owner=viewer.advisor) | Q(owner=None))
    found = {str(template.pk): template for template in sorted(stored, key=lambda t: t.owner_id is None)}
    names = {template.name for template in found.values()}
    built_in = {key: template for key, template in _built_in().items() if template.name not in names}
    if _booking_url(viewer):
        for template in built_in.values():
            template.body += "\n\n" + _("Book a time with me: {booking}")
    return found | built_in


def draft(viewer: Viewer, student: Student, template: Template) -> tuple[str, str]:
    """The subject and the body for this student. Without a booking link its placeholder stays, and sending asks."""
    values = {"booking": "{booking}"} | placeholder_values(viewer) | student_values(student)
    return fill_placeholders(template.subject, values), fill_placeholders(template.body, values)


def placeholder_values(viewer: Viewer) -> dict[str, str]:
    """The values that are the same for all students."""
    values = {
        "advisor": viewer.advisor.name if viewer.advisor and viewer.advisor.name else viewer.person.name,
        "term": Baseline.objects.values_list("term", flat=True).first() or _("next semester"),
        "institution": Institution.objects.values_list("name", flat=True).first() or "",
    }
    if url := _booking_url(viewer):
        values["booking"] = url
    return {name: one_line(value) for name, value in values.items()}


def student_values(student: Student) -> dict[str, str]:
    return {"name": one_line(student.name) or _("student")}


def save_template(viewer: Viewer, name: str, subject: str, body: str, template_id: int | None = None) -> Template:
    """Advisors change only their own. The institution's are edited in the admin."""
    own = Template.objects.filter(owner__isnull=False, owner=viewer.advisor)
    if not template_id and own.count() >= MOST_TEMPLATES:
        raise InputError(_("You can keep %(limit)d templates. Delete one first.") % {"limit": MOST_TEMPLATES})
    template = get_object_or_404(own, pk=template_id) if template_id else Template(owner=viewer.advisor)
    template.name, template.subject, template.body = one_line(name), one_line(subject), written(body)
    template.full_clean()
    template.save()
    return template


def _booking_url(viewer: Viewer) -> str:
    return MailPreference.objects.filter(advisor=viewer.advisor).values_list("booking_url", flat=True).first() or ""


def _built_in() -> dict[str, Template]:
    return {
        "check-in": Template(
            name=_("Checking in"),
            subject=_("How is your semester going?"),
            body=_(
                "Dear {name},\n\n"
                "I am your advisor, and I would like to hear how your studies are going. If anything would be easier "
                "with some help, whether courses, workload or something else, I am glad to talk it through.\n\n"
                "Just reply with a time that suits you.\n\n"
                "Best wishes,\n{advisor}"
            ),
        ),
        "planning": Template(
            name=_("Planning next semester"),
            subject=_("Shall we plan {term} together?"),
            body=_(
                "Dear {name},\n\n"
                "It is a good time to choose your courses for {term}. You will find suggestions under "
                "“My next semester” in Moodle, and I am happy to go through them with you.\n\n"
                "Reply if you would like to meet, or if you have any question.\n\n"
                "Best wishes,\n{advisor}"
            ),
        ),
        "follow-up": Template(
            name=_("Following up"),
            subject=_("How have things been since we spoke?"),
            body=_(
                "Dear {name},\n\n"
                "I wanted to ask how things have gone since we were last in touch, and whether there is anything "
                "more that I can help with.\n\n"
                "Best wishes,\n{advisor}"
            ),
        ),
    }
