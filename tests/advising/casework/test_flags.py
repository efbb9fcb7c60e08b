from datetime import timedelta

import pytest
from django.http import Http404
from django.utils import timezone

from recommendations.advising.casework.flags.actions import change_state, raise_flag
from recommendations.advising.casework.inputs import Conflict, days_ahead
from recommendations.advising.casework.models import Flag, Note, RiskPoint
from recommendations.advising.casework.queue.items import Queue
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from recommendations.runs import lifecycle
from recommendations.runs.models import ProgrammeSettings, Settings
from tests.support.casework import publish_risks


def queued(viewer):
    return Queue(viewer).student_ids()


def history(flag):
    return list(flag.events.values_list("action", flat=True))


def test_a_new_run_updates_a_flag_and_never_duplicates_it(ada):
    publish_risks({"S01": 0.6, "S02": 0.8, "S03": 0.1})
    assert queued(ada) == ["S02", "S01"]
    first = Flag.objects.get(student="S01")
    publish_risks({"S01": 0.64, "S02": 0.2})
    flag = Flag.objects.get(student="S01")
    assert (flag.pk, history(flag), queued(ada)) == (first.pk, ["raised"], ["S01"])
    assert flag.sentence.startswith("Estimated risk of leaving: 64%. Did not pass 1 of 2")
    assert history(Flag.objects.get(student="S02")) == ["raised", "lapsed"]


@pytest.mark.parametrize(
    ("state", "risk", "term", "returns"),
    [
        ("dismissed", 0.6, "2026.2", False),
        ("dismissed", 0.68, "2026.2", False),
        ("dismissed", 0.7, "2026.2", True),
        ("dismissed", 0.6, "2027.1", False),
        ("dismissed", 0.63, "2027.1", True),
        ("dismissed", 0.601, "2027.1", False),
        ("dismissed", 0.63, "2026.1", False),
        ("resolved", 0.6, "2026.1", False),
        ("resolved", 0.6, "2026.2", False),
        ("resolved", 0.55, "2027.1", True),
        ("contacted", 0.6, "2027.1", False),
        ("snoozed", 0.75, "2026.2", True),
    ],
)
def test_only_new_evidence_brings_a_flag_back(ada, state, risk, term, returns):
    publish_risks({"S01": 0.6})
    change_state(ada, Flag.objects.get().pk, state, outcome="not_needed")
    publish_risks({"S01": 0.3})
    publish_risks({"S01": risk}, term)
    assert queued(ada) == ["S01"] * returns
    assert Flag.objects.get().state == ("open" if returns else state)


@pytest.mark.parametrize("raised", ["by hand", "by the model", "by a rule"])
def test_a_withdrawal_and_its_reversal_need_only_imports(ada, import_table, raised):
    if raised == "by hand":
        raise_flag(ada, "S01", "Missed two meetings")
    elif raised == "by the model":
        publish_risks({"S01": 0.6})
    else:
        rows = (f"S01,{term},C3A,2" for term in ("2025.1", "2025.2"))
        import_table("records", "student_id,term,course_id,grade", *rows)
    flag = change_state(ada, Flag.objects.get().pk, "open", note="Rang twice")
    import_table("students", "student_id,outcome,outcome_term", "S01,left,2026.1")
    assert queued(ada) == []
    assert flag.notes.get().text == "Rang twice"
    import_table("students", "student_id,outcome,outcome_term", "S01,,")
    assert queued(ada) == ["S01"]
    assert (Flag.objects.get(), Note.objects.get().flag) == (flag, flag)
    assert history(flag) == ["raised", "open", "lapsed", "returned"]


@pytest.mark.parametrize("term", ["", "2026.2"])
def test_a_withdrawal_counts_at_once_however_it_is_dated(ada, import_table, term):
    raise_flag(ada, "S01", "Call")
    import_table("students", "student_id,outcome,outcome_term", f"S01,left,{term}")
    assert queued(ada) == []


def test_a_flag_raised_for_someone_who_has_left_stays(ada, import_table):
    import_table("students", "student_id,outcome,outcome_term", "S01,left,2026.1")
    raise_flag(ada, "S01", "Wants to come back")
    import_table("students", "student_id,name", "S01,Renamed")
    assert queued(ada) == ["S01"]


def test_a_contacted_flag_comes_back_on_its_day(ada):
    flag = change_state(ada, raise_flag(ada, "S01", "Call").pk, "contacted", due_on=days_ahead(3))
    assert (queued(ada), flag.owner, bool(flag.contacted_at)) == ([], ada.advisor, True)
    Flag.objects.update(due_on=timezone.localdate())
    assert Queue(ada).counts == {"flags": 0, "follow_ups": 1, "questions": 0, "plans": 0}


def test_the_same_words_raise_one_flag(ada):
    assert raise_flag(ada, "S01", "Call\nback") == raise_flag(ada, "S01", "Call back ")
    assert history(Flag.objects.get()) == ["raised"]


def test_a_second_advisor_does_not_undo_the_first_unseen(ada, ben):
    flag = raise_flag(ada, "S01", "Call")
    change_state(ada, flag.pk, "resolved", outcome="referred", version=flag.version)
    with pytest.raises(Conflict):
        change_state(ben, flag.pk, "snoozed", version=flag.version)
    assert Flag.objects.get().outcome == "referred"


@pytest.mark.parametrize(
    "values",
    [{"state": "gone"}, {"state": "resolved"}, {"state": "dismissed", "outcome": "x"}, {"state": "snoozed", "days": 0}],
)
def test_bad_input_changes_nothing(ada, values):
    flag = raise_flag(ada, "S01", "Call")
    due_on = days_ahead(values["days"]) if "days" in values else None
    with pytest.raises(InputError):
        change_state(ada, flag.pk, values["state"], values.get("outcome", ""), due_on, note="Kept?")
    assert (Flag.objects.get().state, Note.objects.count()) == ("open", 0)


@pytest.mark.parametrize("switch", ["institution", "programme", "student"])
def test_turning_risk_off_hides_it_everywhere_at_once(ada, client, switch):
    publish_risks({"S01": 0.61}, "2026.1")
    publish_risks({"S01": 0.87, "S02": 0.2})
    flag = Flag.objects.get()
    paths = ["", "students/", "students/?sort=risk", "students/S01/", "export/csv/"]
    assert all("87%" in client.get(f"/advising/{path}").text for path in paths)
    if switch == "institution":
        Settings.objects.update(risk=False)
    elif switch == "programme":
        ProgrammeSettings.objects.create(programme="CS", risk=False)
    else:
        Student.objects.filter(pk="S01").update(no_risk=True)
    for path in paths:
        text = client.get(f"/advising/{path}").text
        assert not [word for word in ("87%", ",87,", "61%", "Estimated risk") if word in text]
    assert not client.get("/advising/students/?flag=risk").context["rows"]
    assert not RiskPoint.objects.shown().filter(student="S01")
    with pytest.raises(Http404):
        change_state(ada, flag.pk, "contacted")


def test_risk_over_time_is_compact_and_outlasts_the_runs(university):
    Settings.objects.update(keep_runs=1)
    for risk in (0.2, 0.21, 0.21, 0.4, 0.2):
        RiskPoint.objects.bulk_update(
            [RiskPoint(pk=pk, day=day - timedelta(10 + pk)) for pk, day in RiskPoint.objects.values_list("pk", "day")],
            ["day"],
        )
        publish_risks({"S01": risk})
    publish_risks({"S01": 0.1})
    lifecycle.prune()
    assert list(RiskPoint.objects.order_by("pk").values_list("percent", flat=True)) == [20, 40, 10]


def test_a_collapse_heads_the_queue_says_so_first_and_reopens_a_dismissed_flag(ada):
    publish_risks({"S01": 0.2}, flagged_from=0.1)
    change_state(ada, Flag.objects.get().pk, "dismissed")
    collapse = {"code": "collapse", "values": {"passed": 9, "attempts": 9, "count": 5, "in_progress": 5}}
    first_reasons = {"S01": collapse, "S02": {"code": "no_credit", "values": {}}}
    publish_risks({"S01": 0.18, "S02": 0.99, "S03": 0.6}, flagged_from=0.1, first_reasons=first_reasons)
    flags = Flag.objects.live().order_by("-urgency")
    assert [flag.student_id for flag in flags] == ["S01", "S03", "S02"]
    assert flags[0].sentence == (
        "Had passed 9 of 9 attempts, but so far is passing none of this term's 5 courses. "
        "Estimated risk of leaving: 18%."
    )
