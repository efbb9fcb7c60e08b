import csv
import io
from collections import defaultdict
from statistics import median

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from recommendations.advising.casework.deans_report.cohorts import cohort_figures
from recommendations.advising.casework.deans_report.report import deans_report
from recommendations.advising.casework.flags.actions import change_state, raise_flag
from recommendations.advising.casework.models import ProgrammeFigures, ProgrammeLength
from recommendations.advising.casework.programme.report import report
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.privacy.rights import set_opt_outs
from recommendations.records.models import Record, Student
from recommendations.runs.models import Settings
from tests.support.browser import assert_accessible
from tests.support.casework import CS, viewer_for
from tests.support.people import appoint
from tests.support.staff import member_of

PAGE = "/admin/casework/deansreport/"


def cohort(students, graduates=(), semesters_over=20, plan_semesters=4):
    more = {"semesters_over": semesters_over, "plan_semesters": plan_semesters, "graduates": list(graduates)}
    return {"cohort": "2020.1", "order": 0, "students": students, "stayed": [students - 1], **more}


def test_graduation_is_counted_once_its_time_has_passed():
    def figures(**options):
        (row,) = cohort_figures({"CS": [cohort(30, [0, 0, 0, 1, 5, 4, 2, 3], **options)]}, {}).total
        return row.graduated_on_time, row.graduated_in_extra_time, row.median_semesters

    assert [figures(semesters_over=over) for over in (3, 5, 6)] == [(None, None, None), (6, None, 5), (6, 12, 5)]
    assert figures(plan_semesters=5) == (10, 15, 5)
    assert cohort_figures({"CS": [cohort(30)]}, {}).total[0].graduated_on_time is None, "No outcome is on record"
    assert cohort_figures({"CS": [cohort(30, [0, 0, 9])]}, {}).total[0].median_semesters is None


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 25), min_size=1, max_size=5))
def test_no_small_group_is_shown_or_left_over_by_subtraction(sizes):
    found = cohort_figures({f"P{n}": [cohort(size, [0, 0, 1])] for n, size in enumerate(sizes)}, {})
    rows = [*(row for one in found.programmes for row in one.cohorts), *found.pooled]
    assert all(row.students >= 10 for row in rows)
    assert 0 <= sum(sizes) - sum(row.students for row in rows) < 10
    for figure in (lambda row: row.students, lambda row: row.stayed[0], lambda row: row.graduated_on_time):
        assert sum(map(figure, found.total)) == sum(map(figure, rows))


def test_a_small_programme_is_in_no_total(ada, committed):
    Record.objects.filter(student__in=[*CS[:11], "ART1"], course="C3A").update(status="failed", grade="2")
    screen_students()
    raise_flag(viewer_for(appoint("Cleo", programme="Art")), "ART1", "Call")
    for number, pk in enumerate(CS):
        flag = raise_flag(ada, pk, "Call")
        if number < 4:
            change_state(ada, flag.pk, "contacted")
    found = deans_report()
    assert (found.cohorts[0].students, found.blockers[0]["students"], found.reach) == (12, 11, ("", 12, 4))
    with committed():
        set_opt_outs(Student.objects.get(pk="S01"), no_risk=False, no_training=True)
    assert (deans_report().blockers[0]["students"], deans_report().reach) == (10, ("", 11, 3))


def test_the_workbook_has_the_figures_and_keeps_text_as_text(db):
    ProgrammeFigures.objects.create(programme="=1+1", cohorts=[cohort(20, [0, 0, 0, 0, 10, 5], plan_semesters=0)])
    lead = member_of("advising lead")
    assert "8 semesters are assumed" in lead.get(PAGE).text
    lead.post("/admin/casework/programmelength/add/", {"programme": "=1+1", "semesters": 4})
    assert "assumed" not in lead.get(PAGE, {"programme": "=1+1"}).text
    book = CalamineWorkbook.from_filelike(io.BytesIO(member_of("report reader").get(f"{PAGE}?workbook").content))
    assert book.get_sheet_by_name("Cohorts", load_merged_cells=False).to_python()[2] == [
        "=1+1",
        "2020.1",
        20,
        4,
        "",
        19,
        95,
        10,
        50,
        15,
        75,
        4,
    ]
    assert [member_of(role).get(PAGE).status_code for role in ("registrar", "operator")] == [403, 403]


def test_figures_on_real_records_match_a_count_from_the_files(db, shared, committed):
    def rows(name):
        return list(csv.DictReader((shared / f"data/bsi/{name}.csv").open()))

    Settings.objects.create(run_after_changes=False)
    ProgrammeLength.objects.create(programme="BSI", semesters=8)
    with committed():
        call_command("import_records", str(shared / "data/bsi"), verbosity=0, stdout=io.StringIO())
    last, cohorts = defaultdict(str), defaultdict(list)
    for row in rows("records"):
        if row["status"] not in ("transfer", "registered"):
            last[row["student_id"]] = max(last[row["student_id"]], row["term"])
    terms = [row["term"] for row in rows("terms") if row["regular"] == "yes" and row["term"] <= max(last.values())]
    for row in rows("students"):
        cohorts[row["start_term"]].append(row)
    expected = {}
    for term, students in cohorts.items():
        if len(students) < 10 or term not in terms:
            continue
        since = terms[terms.index(term) :]
        taken = [sum(t <= row["outcome_term"] for t in since) for row in students if row["outcome"] == "graduated"]
        expected[term] = (
            len(students),
            [
                sum(row["outcome"] == "graduated" or last[row["student_id"]] >= t for row in students)
                for t in since[1:5]
            ],
            *(sum(count <= limit for count in taken) if len(since) >= limit else None for limit in (8, 12)),
            median(taken) if len(taken) >= 10 and len(since) >= 8 else None,
        )
    found = deans_report().cohorts
    assert {
        r.cohort: (r.students, r.stayed, r.graduated_on_time, r.graduated_in_extra_time, r.median_semesters)
        for r in found
    } == expected
    assert any(row.graduated_in_extra_time for row in found)
    own_page = report(viewer_for(appoint(programme="BSI")), "BSI").retention
    assert [row["stayed"] for row in own_page] == [row.stayed for row in found if row.stayed][-12:]


@pytest.mark.usefixtures("transactional_db")
def test_the_report_is_accessible_and_prints_on_one_sheet(admin_page):
    for name in ("Art", "Biology", "Computer Science", "Law"):
        cohorts = [
            cohort(40 + n, [0] * 6 + [12, 6, 4], 18 - n, 6)
            | {"cohort": f"{2017 + n // 2}.{1 + n % 2}", "order": n, "stayed": [36, 33, 31, 30]}
            for n in range(18)
        ]
        ProgrammeFigures.objects.create(programme=name, cohorts=cohorts, blocking={f"C{n}": 10 + n for n in range(10)})
    admin_page.goto("/admin/")
    admin_page.get_by_role("link", name="Dean’s report").click()
    assert_accessible(admin_page, "deans-report")
    assert admin_page.pdf(format="A4").count(b"/Type /Page\n") == 1
    admin_page.get_by_role("link", name="Law").click()
    admin_page.get_by_role("heading", name="by entry cohort: Law").wait_for()
