from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from recommendations.advising.casework.notes import actions
from recommendations.advising.casework.pages import (
    Form,
    date_field,
    done,
    get_or_post,
    show_student,
    student_url,
    text_field,
    version_field,
)
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page


class NoteForm(Form):
    text = text_field(_("Note"))
    shared = forms.BooleanField(label=_("Share with the student"), required=False)
    follow_up_on = date_field(_("Follow up on"))


class EditForm(NoteForm):
    version = version_field()


@advisor_page
@get_or_post
def add(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    student, form = advisee_or_404(viewer, student_id), NoteForm.of(request)
    if form.submit(partial(actions.add_note, viewer, student_id)):
        return done(request, _("The note is saved."), student_url(student_id))
    return show_student(request, viewer, student, "note", form=form)


@advisor_page
@get_or_post
def edit(request: HttpRequest, viewer: Viewer, note_id: int) -> HttpResponse:
    note = actions.note_or_404(viewer, note_id)
    form = EditForm.of(request, initial=vars(note))
    if form.submit(partial(actions.edit_note, viewer, note_id)):
        return done(request, _("The note is saved."), student_url(note.student_id))
    form.renew(note.version)
    return show_student(request, viewer, note.student, "note", form=form, note=note, versions=note.versions.reverse())


@advisor_page
@require_POST
def followed_up(request: HttpRequest, viewer: Viewer, note_id: int) -> HttpResponse:
    note = actions.finish_follow_up(viewer, note_id)
    return done(request, _("The follow-up is done."), student_url(note.student_id))


@advisor_page
@require_POST
def withdraw(request: HttpRequest, viewer: Viewer, note_id: int) -> HttpResponse:
    note = actions.withdraw_note(viewer, note_id)
    return done(request, _("The note is withdrawn."), student_url(note.student_id))
