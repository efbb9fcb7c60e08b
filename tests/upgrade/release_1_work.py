"""Runs inside release 1.0.0, not this one: people's work on a published run. It prints what must survive an upgrade."""

import json

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.caseload.listing import Filters, save_view
from recommendations.advising.casework.flags import actions as flags
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.mail.wording import save_template
from recommendations.advising.casework.models import Flag, Mail
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.casework.student.deciding import decide
from recommendations.advising.guidance import choices, questions
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.people import sessions
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.models import Person
from recommendations.advising.plans import editing, proposals, services
from recommendations.records.models import Advisor, Appointment, Student
from recommendations.runs.published import current_run

MOODLE = "https://moodle.example.edu"


def launched(sub, **links):
    return Person.objects.create(issuer=MOODLE, sub=sub, **links)


run = current_run()
middling = run.advice.filter(semester__in=[2, 3, 4]).order_by("student")
planner, chooser, untouched = [advice.student for advice in middling if len(advice.course_set) > 2][:3]
advisor = Advisor.objects.create(moodle_user_id="900", name="Ada Advisor")
for programme in set(Student.objects.values_list("programme", flat=True)):
    Appointment.objects.create(advisor=advisor, programme=programme)
viewer = Viewer.of(launched("900", advisor=advisor))
for student in (planner, chooser, untouched):
    launched(student.moodle_user_id or student.pk, student=student, student_by="staff")

main_plan = choices.accept(planner, advice_for(planner).course_ids)
editing.rename(main_plan, "Plan to keep")
services.send(main_plan)
main_plan.refresh_from_db()
services.review(main_plan, advisor, True, "Review to keep", main_plan.version)
proposals.fill(editing.create(planner, "Second plan"))

dismissed, postponed = advice_for(chooser).course_ids[:2]
choices.dismiss(chooser, dismissed, this_term_only=False)
choices.dismiss(chooser, postponed, this_term_only=True)
pinned, excluded, waived = [card.course.course_id for card in advice_for(chooser).others[:3]]
choices.pin(chooser, pinned)
decide(viewer, chooser.pk, "excluded", excluded, "Exclusion to keep")
decide(viewer, chooser.pk, "met", waived, "Waiver to keep")
questions.answer(chooser, questions.ask(chooser, "Question to keep").pk, "Answer to keep", "Ada Advisor")

add_note(viewer, planner.pk, "Private note to keep", follow_up_on=days_ahead(0))
add_note(viewer, planner.pk, "Shared note to keep", shared=True)
flag = flags.raise_flag(viewer, planner.pk, "Flag to keep")
flags.change_state(viewer, flag.pk, "contacted", "", days_ahead(7), "", flag.version)
Mail.objects.create(student=planner, state="done", subject="Mail to keep", body="Hello")
handing_over.assign(viewer, [planner.pk], advisor.pk, None)
save_view(viewer, "View to keep", Filters(flag="any"))
save_template(viewer, "Template to keep", "Subject", "Body")

facts = {
    "cookie": sessions.COOKIE,
    "planner": planner.pk,
    "chooser": chooser.pk,
    "untouched": untouched.pk,
    "term": run.term,
    "untouched_set": advice_for(untouched).course_ids,
    "plans": {plan.name: plan.content()["courses"] for plan in planner.plans.all()},
    "set_aside": [dismissed, postponed],
    "pinned": pinned,
    "flags": list(Flag.objects.live().values_list("pk", flat=True)),
    "risk": dict(run.risks.values_list("student", "risk")),
}
print(json.dumps(facts))
