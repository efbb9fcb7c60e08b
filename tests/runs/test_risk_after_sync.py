"""New running totals reach the published risk without new training."""

import pytest

from recommendations.jobs import running
from recommendations.records import changes
from recommendations.records.models import RunningTotal
from recommendations.runs import published
from recommendations.runs.models import Rescore, Run
from recommendations.runs.waiting import see_through
from tests.support.cohorts import TERMS, cohorts, in_progress
from tests.support.runs import publish
from tests.support.totals import with_totals
from tests.support.university import store


@pytest.mark.parametrize("way", ["rescoring", "run"])
def test_a_hidden_collapse_is_flagged_after_the_sync(db, django_capture_on_commit_callbacks, way):
    store(in_progress(with_totals(cohorts(terms=6, intake=60), days=[60]), TERMS[5]))
    publish(TERMS[6], method="popular")
    student = published.risks().filter(student__start_term=TERMS[3], student__outcome="").earliest("risk").student
    before = published.risks().get(student=student)

    with django_capture_on_commit_callbacks(execute=True):
        RunningTotal.objects.filter(student=student, term=TERMS[5]).update(grade="1", hidden=True)
        changes.announce("sync", {student.pk}, catalogue=False)
    if way == "rescoring":
        running.execute(Rescore.objects.get())
    else:
        Run.objects.filter(pk=(run := Run.objects.latest("pk")).pk).update(local=True)
        see_through(run)
        assert (run.state, run.why_trained) == ("published", "")
    after = published.risks().get(student=student)
    assert (before.flagged, after.flagged, after.reasons[0]["code"]) == (False, True, "collapse")
    assert after.risk > before.risk
