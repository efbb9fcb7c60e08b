from functools import partial

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from recommendations.advising.casework.flags import actions
from recommendations.advising.casework.flags.episodes import episodes_of
from recommendations.advising.casework.flags.forms import RaiseForm, StateForm
from recommendations.advising.casework.pages import done, get_or_post, show_student, student_url
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page


@advisor_page
@get_or_post
def raise_flag(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    student, form = advisee_or_404(viewer, student_id), RaiseForm.of(request)
    if form.submit(partial(actions.raise_flag, viewer, student_id)):
        return done(request, _("The flag is raised."), student_url(student_id))
    return show_student(request, viewer, student, "new_flag", form=form)


@advisor_page
@get_or_post
def flag(request: HttpRequest, viewer: Viewer, flag_id: int) -> HttpResponse:
    found = actions.flag_or_404(viewer, flag_id)
    form = StateForm.of(request, flag=found)
    if form.submit(partial(actions.change_state, viewer, flag_id)):
        return done(request, _("The flag is updated."), student_url(found.student_id))
    form.renew(found.version)
    return show_student(request, viewer, found.student, "flag", flag=found, form=form, episodes=episodes_of(found))
