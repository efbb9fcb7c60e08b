from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from recommendations.advising.audit import log
from recommendations.advising.people.access import Viewer, advisors_of
from recommendations.advising.people.pages import teacher_page
from recommendations.advising.referrals import actions
from recommendations.advising.referrals.forms import ReferralForm
from recommendations.advising.referrals.models import Referral
from recommendations.engine.errors import InputError

SHOWN_REFERRALS = 200


@require_http_methods(["GET", "HEAD", "POST"])
@teacher_page
def index(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    enrolments = list(actions.class_lists(viewer))
    form = ReferralForm(request.POST if request.method == "POST" else None, enrolments)
    if form.is_valid():
        try:
            _confirm(request, actions.refer(viewer, form.cleaned_data["enrolment"], form.cleaned_data["reason"]))
            return redirect("referrals:index")
        except InputError as error:
            form.add_error(None, str(error))
    referrals = list(actions.referrals_of(viewer)[:SHOWN_REFERRALS])
    if named := {row.activity.student_id for row in enrolments} | {row.flag.student_id for row in referrals}:
        log.record(viewer, "class list", named, as_teacher=True)
    context = {"form": form, "has_classes": bool(enrolments), "referrals": referrals, "tab": "referrals"}
    return render(request, "referrals/index.html", context)


def _confirm(request: HttpRequest, referral: Referral) -> None:
    if advisors_of(referral.flag.student):
        messages.success(request, _("Thank you. The student's advisors now have your concern."))
    else:
        text = _("Your concern is saved, but this student has no advisor yet. Please also tell the student office.")
        messages.warning(request, text)
