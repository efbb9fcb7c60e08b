from functools import partial
from urllib.parse import quote, urlencode

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from recommendations.advising.casework.caseload.listing import matching
from recommendations.advising.casework.caseload.views import filters_of
from recommendations.advising.casework.mail import groups, sending, wording
from recommendations.advising.casework.mail.models import SUBJECT_LENGTH
from recommendations.advising.casework.mail.placeholders import PLACEHOLDERS
from recommendations.advising.casework.models import Template
from recommendations.advising.casework.pages import Form, done, get_or_post, show, show_student, student_url, text_field
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page
from recommendations.engine.errors import InputError


class TextForm(Form):
    subject = forms.CharField(label=_("Subject"), max_length=SUBJECT_LENGTH)
    body = text_field(_("Message"), rows=12)


class MessageForm(TextForm):
    mark_contacted = forms.BooleanField(label=_("Mark waiting flags as contacted once it is sent"), required=False)


class TemplateForm(TextForm):
    name = forms.CharField(label=_("Name of the template"), max_length=60)
    field_order = ["name"]


class PreferenceForm(Form):
    address = forms.EmailField(
        label=_("Your e-mail address"), required=False, help_text=_("Students' replies go here.")
    )
    booking_url = forms.CharField(
        label=_("Your booking link"),
        required=False,
        widget=forms.URLInput,
        help_text=_("Where students book a meeting with you. They see it under “My advisor” and in your messages."),
    )
    digest = forms.BooleanField(
        label=_("Send me a weekly digest"), required=False, help_text=_("Counts and a link, and no student data.")
    )


@advisor_page
@get_or_post
def compose(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    student, templates = advisee_or_404(viewer, student_id), wording.templates_for(viewer)
    chosen = _chosen_key(request, templates)
    drafts = {key: wording.draft(viewer, student, template) for key, template in templates.items()}
    subject, body = drafts[chosen]
    form = MessageForm.of(request, initial={"subject": subject, "body": body, "mark_contacted": True})
    if form.submit(partial(sending.send, viewer, student_id)):
        return done(
            request, _("The message is on its way. The timeline shows when it is sent."), student_url(student_id)
        )
    state = {
        "chips": [(key, template.name, drafts[key][1]) for key, template in templates.items()],
        "mailto": f"mailto:{quote(student.email, '@')}?subject={quote(subject, '')}&body={quote(body, '')}",
        "obstacle": sending.obstacle(student),
        "has_address": sending.is_address(student.email),
        "reply_to": sending.address_of(viewer.advisor),
    }
    return show_student(request, viewer, student, "compose", form=form, chosen=chosen, **state)


@advisor_page
@get_or_post
def write_to_group(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The form is first previewed. Only the preview's button, which carries its fingerprint, sends."""
    try:
        filters = filters_of(request)
    except InputError:
        raise Http404 from None
    templates = wording.templates_for(viewer)
    chosen, query = _chosen_key(request, templates), urlencode(filters.given())
    form = MessageForm.of(request, initial=vars(templates[chosen]))
    fingerprint = request.POST.get("send")
    if fingerprint and form.submit(partial(groups.send_to_group, viewer, filters, fingerprint=fingerprint)):
        count = len(form.result)
        text = ngettext("%(count)d message is on its way.", "%(count)d messages are on their way.", count)
        return done(request, text % {"count": count}, f"{reverse('casework:caseload')}?{query}")
    # After a conflict, the error stands beside a new preview.
    shown = MessageForm.of(request) if form.conflict else form
    return show(
        request,
        "group_message",
        tab="students",
        form=form,
        preview=shown.result if shown.submit(partial(groups.preview, viewer, filters)) else None,
        matches=matching(viewer, filters).count(),
        query=query,
        chips=[(key, template.name, template.body) for key, template in templates.items()],
        chosen=chosen,
        placeholders=PLACEHOLDERS,
        is_set_up=sending.is_set_up(),
        reply_to=sending.address_of(viewer.advisor),
    )


def _chosen_key(request: HttpRequest, templates: dict[str, Template]) -> str:
    key = request.GET.get("template", "")
    return key if key in templates else next(iter(templates))


@advisor_page
@get_or_post
def message(request: HttpRequest, viewer: Viewer, mail_id: int) -> HttpResponse:
    mail = sending.mail_or_404(viewer, mail_id)
    assert mail.student
    if request.method != "POST":
        return show_student(request, viewer, mail.student, "mail", mail=mail)
    try:
        (sending.send_again if "again" in request.POST else sending.give_up)(viewer, mail_id)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("casework:mail", mail_id)


@advisor_page
@get_or_post
def mail_settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = PreferenceForm.of(request, initial=vars(sending.preference_of(viewer)))
    if form.submit(partial(sending.set_preference, viewer)):
        return done(request, _("Your settings are saved."), request.path)
    templates = wording.templates_for(viewer)
    return show(request, "mail_settings", tab="mail", form=form, templates=templates, is_set_up=sending.is_set_up())


@advisor_page
@get_or_post
def template(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """A new one, or the one named by `?key=`. Saving a template that is not the advisor's own makes them a copy."""
    key = request.GET.get("key")
    source = wording.templates_for(viewer).get(key) if key else Template()
    if source is None:
        raise Http404
    own_id = source.pk if source.owner_id else None
    form = TemplateForm.of(request, initial=vars(source))
    if form.submit(partial(wording.save_template, viewer, template_id=own_id)):
        return done(request, _("The template is saved."), reverse("casework:mail_settings"))
    return show(request, "template", tab="mail", form=form, own_id=own_id, placeholders=PLACEHOLDERS)


@advisor_page
@require_POST
def delete_template(request: HttpRequest, viewer: Viewer, template_id: int) -> HttpResponse:
    get_object_or_404(Template, owner=viewer.advisor, pk=template_id).delete()
    return done(request, _("The template is deleted."), reverse("casework:mail_settings"))
