"""The pages, with the example degrees."""

import pytest

from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.degrees.rule_editing import review, stored_problems, stored_rule_set
from recommendations.engine.degrees.report import audit_rows
from recommendations.records.models import Rule, Student
from recommendations.records.stored import load_tables
from tests.support.degrees import committed
from tests.support.folders import load
from tests.support.installation import ROOT
from tests.support.people import launched


@pytest.fixture(params=["college", "german", "modular"])
def college(db, request):
    with committed():
        load({path.name: path.read_bytes() for path in (ROOT / "examples" / request.param).iterdir()})


def test_the_page_agrees_with_the_audit_command_and_unchanged_rules_alter_nobody():
    for row in audit_rows(load_tables()):
        progress = progress_of(Student.objects.get(pk=row.student_id))
        complete = {one.programme: one.complete for one in progress.outline.programmes}
        assert (complete[row.programme], progress.audit.credits) == (row.complete, row.credits), row
        assert launched(row.student_id).get("/plans/progress/").status_code == 200
    assert not stored_problems()
    found = review(stored_rule_set(Rule.objects.earliest("pk").programme, "")).alterations
    assert found.checked
    assert not found.changed
