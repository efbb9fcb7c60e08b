"""The advisor's page for approving a requirement by hand."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from recommendations.advising.casework.pages import Form, done, get_or_post, show_student, text_field
from recommendations.advising.degrees import approvals
from recommendations.advising.degrees.approvals import Approvable
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page


class ApprovalForm(Form):
    name = forms.ChoiceField(label=_("What you approve"), widget=forms.RadioSelect)
    reason = text_field(_("Reason"), rows=3, help_text=_("The student sees it, with your name."))

    def __init__(self, *args: Any, options: list[Approvable], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].choices = [(option.name, option.label) for option in options]  # type: ignore[attr-defined]


@advisor_page
@get_or_post
def approvals_page(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    advisee = advisee_or_404(viewer, student_id)
    options = {option.name: option for option in approvals.approvable(advisee)}
    if withdrawn := options.get(request.POST.get("withdraw", "")):
        approvals.withdraw(viewer, student_id, withdrawn.programme, withdrawn.requirement)
        return done(request, _("The decision is withdrawn."), request.path)

    def approve(name: str, reason: str) -> None:
        approvals.approve(viewer, student_id, options[name].programme, options[name].requirement, reason)

    still_open = [option for option in options.values() if not option.approval]
    form = ApprovalForm.of(request, options=still_open)
    if form.submit(approve):
        return done(request, _("The approval is saved."), request.path)
    given = [option for option in options.values() if option.approval]
    return show_student(request, viewer, advisee, "approvals", form=form, still_open=still_open, given=given)
