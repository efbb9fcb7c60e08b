import json

import httpx
import pytest
from django.core.management import call_command

from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.site import MEAN, WEIGHTED_MEAN, Category, Course, Enrolment, Item, Site, User
from recommendations.demo.webservices.synthetic import synthetic_site
from recommendations.records.models import RunningTotal, Student
from recommendations.records.moodle.client import _fields
from recommendations.records.moodle.models import Activity
from tests.support.moodle_sites import ADA, CARLA, DEV, OLD_ROLE, finished, recorded_calls, results, sync


def recorded_site():
    """Courses and people of the same kinds, under the same ids, as on the site where the replies were recorded."""
    carla, hidden = (
        Enrolment(CARLA, [20, None], suspended=True),
        Enrolment(User(7, "E", id_number="S1006"), [30, 45], hidden={1}),
    )
    ada = (User(3, ADA.name, "ada", "S1001"), 34, 51)
    return Site(
        [
            finished(3, "A", ada, carla, (DEV,), hidden, grade_to_pass=50, completion=True, credits="6"),
            finished(4, "B", (ADA, 17.5), items=[Item("Exam", 20)], letters=True),
            finished(5, "C", (ADA, 2), items=[Item("P", 3)], scale=("Fail", "Pass", "Distinction"), grade_to_pass=2),
            finished(6, "D", visible=False),
            finished(8, "E", (ADA, 78), items=[Item("Exam")], columns_off=True),
            finished(9, "F", separate_groups=True),
            finished(11, "G", (ADA,), items=[]),
        ]
    )


def ask(site, recording):
    form = {"wstoken": site.token, "wsfunction": recording["wsfunction"], "moodlewsrestformat": "json"}
    with serve(site) as moodle:
        url = f"{moodle.url}/webservice/rest/server.php"
        return httpx.post(url, data=form | dict(_fields(recording["params"])), trust_env=False).json()


def shape(value, path=""):
    """Each place in a reply, with the kind of value there."""
    if isinstance(value, dict):
        return {found for key, inner in value.items() for found in shape(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for inner in value for found in shape(inner, f"{path}[]")}
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def recording(shared, name):
    return json.loads((shared / f"moodle/recordings/ws_{name}.json").read_text())


@pytest.mark.parametrize(
    "name",
    [
        "site_info",
        "get_categories",
        "get_courses_by_field",
        "get_enrolled_users",
        "get_enrolled_users_onlysuspended",
        "get_users_by_field",
        "overview_course_grades",
        "completion_status",
        "grade_items_course",
    ],
)
def test_replies_hold_only_what_moodles_hold(shared, name):
    real = recording(shared, name)
    ours = shape(ask(recorded_site(), real))
    assert ours
    assert ours <= shape(real["body"])


@pytest.mark.parametrize(
    "name", ["columns_off", "hidden_without_viewhidden", "letter", "no_items", "scale", "suspended_enrolment"]
)
def test_grade_reports_agree_with_moodles(shared, name):
    site, real = recorded_site(), recording(shared, f"grade_items_{name}")
    if "viewhidden" in name:
        site.capabilities.remove("moodle/grade:viewhidden")
    ours, theirs = (reply["usergrades"][0]["gradeitems"] for reply in (ask(site, real), real["body"]))
    assert len(ours) == len(theirs)
    assert shape(ours[-1]) == shape(theirs[-1])
    keys = ["graderaw", "grademin", "grademax", "gradeformatted", "rangeformatted", "percentageformatted", "status"]
    assert [[row.get(key) for key in keys] for row in ours] == [[row.get(key) for key in keys] for row in theirs]


@pytest.mark.parametrize(
    ("name", "without"),
    [
        ("function_not_in_service", ""),
        ("missing_parameter", ""),
        ("unknown_course", ""),
        ("completion_not_enabled_in_course", ""),
        ("missing_capability", "moodle/grade:viewall"),
        ("separate_groups", "moodle/site:accessallgroups"),
        ("hidden_course", "moodle/course:viewhiddencourses"),
    ],
)
def test_errors_agree_with_moodles(shared, name, without):
    site, real = recorded_site(), recording(shared, "errors")[name]
    site.capabilities.discard(without)
    ours = ask(site, real)
    assert ours | {"exception": real["body"]["exception"]} == real["body"]


PAST = 1780000000
QUIZZES, PRACTICE = Category("Quizzes", MEAN, weight=0.3, drop_lowest=1), Category("Practice", weight=0)
# What the recordings' teacher had set, and the replies do not say: for the course, for items by name, and exclusions.
SETTINGS = {
    "missing_exam": (Category(), {}, {14: {0}, 16: {0}}),
    "hidden_exam": (Category(), {"Exam": {"hidden": True, "offline": True}}, {}),
    "resit_highest": (Category(method="Highest grade"), {}, {}),
    "unused_assignment": (Category(), {}, {}),
    "empty_counts_as_zero": (Category(exclude_empty=False), {}, {15: {0}}),
    "weighted_drop_lowest": (
        Category(method=WEIGHTED_MEAN),
        {"Exam": {"weight": 0.7, "offline": True}} | {f"Quiz {n}": {"category": QUIZZES} for n in (1, 2, 3)},
        {},
    ),
    "practice_and_extra_credit": (
        Category(),
        {"Bonus task": {"extra_credit": True}} | {f"Practice {n}": {"category": PRACTICE} for n in (1, 2)},
        {},
    ),
    "group_restricted": (Category(), {"Lab report A": {"group": 5}, "Lab report B": {"group": 6}}, {}),
    "running_overdue": (Category(), {}, {}),
    "running_hidden_total": (Category(), {}, {}),
}


def rebuilt(calls, scenario):
    """A stand-in with the recorded course's items and marks."""
    gradebook, extras, excluded = SETTINGS[scenario]
    users = calls["grade_items"]["body"]["usergrades"]
    groups = {user["id"]: group["id"] for user in calls["enrolled_users"]["body"] for group in user.get("groups", ())}
    rows = {user["userid"]: [row for row in user["gradeitems"] if row["itemtype"] == "mod"] for user in users}
    items = [
        Item(r["itemname"], r["grademax"], r["itemmodule"], PAST, **extras.get(r["itemname"], {})) for r in rows[11]
    ]
    enrolments = [
        Enrolment(
            User(user, "Someone", id_number="S"),
            [row["graderaw"] for row in own],
            submitted={place for place, row in enumerate(own) if row["gradedatesubmitted"]},
            excluded=excluded.get(user, set()),
            group=groups.get(user, 0),
        )
        for user, own in rows.items()
    ]
    number, hidden = users[0]["courseid"], scenario == "running_hidden_total"
    return Site([Course(number, "A", PAST, PAST, items, enrolments, gradebook, total_hidden=hidden)])


@pytest.mark.parametrize("scenario", SETTINGS)
@pytest.mark.parametrize("name", ["grade_items", "grade_items_documented_role"])
def test_real_gradebooks_are_added_up_and_shown_as_moodle_does(shared, scenario, name):
    calls = recorded_calls(shared, scenario)
    site = rebuilt(calls, scenario)
    if name != "grade_items":
        site.capabilities = set(OLD_ROLE)

    def essence(reply):
        keys = ("itemname", "itemmodule", "graderaw", "grademax", "gradeishidden", "percentageformatted")
        found = {}
        for user in reply["usergrades"]:
            rows = user["gradeitems"]
            # In a category without any mark, whether Moodle gives a status depends on what was entered and when.
            unmarked = {
                row["iteminstance"] for row in rows if row["itemtype"] == "category" and row["graderaw"] is None
            }
            found[user["userid"]] = [
                (
                    [row.get(key) for key in keys],
                    row.get("weightraw") or 0,
                    row["categoryid"] in unmarked or row.get("status"),
                    bool(row["gradedatesubmitted"]),
                )
                for row in rows
            ]
        return found

    assert essence(ask(site, calls[name])) == essence(calls[name]["body"])


@pytest.mark.parametrize("name", ["contents", "assignments", "grades_table", "participants_37", "enrolled_users"])
def test_replies_about_activities_hold_only_what_moodles_hold(shared, name):
    calls = recorded_calls(shared, "group_restricted")
    real = calls[name]
    if "assignid" in real["params"]:
        real["params"]["assignid"] = 24_001
    ours = ask(rebuilt(calls, "group_restricted"), real)
    assert set() < shape(ours) <= shape(real["body"])
    if "assignid" in real["params"]:
        assert {user["id"] for user in ours} == {user["id"] for user in real["body"]}


def test_the_synthetic_site_adds_activity_and_changes_no_record(db, tmp_path, monkeypatch):
    call_command("generate_records", tmp_path / "records", students=120, seed=1, plain=True)
    call_command("import_records", tmp_path / "records")
    before = results(), Student.objects.count()
    with serve(synthetic_site(tmp_path / "records")) as moodle:
        monkeypatch.setenv("MOODLE_URL", moodle.url)
        monkeypatch.setenv("MOODLE_TOKEN", moodle.site.token)
        done = sync()
    assert (done.state, done.partial, done.notes) == ("done", False, "")
    assert (results(), Student.objects.count()) == before
    activity = Activity.objects.all()
    assert activity.count() == len(results(status="in_progress"))
    assert RunningTotal.objects.filter(source="moodle").values("as_of").distinct().count() > 3
    for few in (
        activity.filter(missed_items__gt=1),
        activity.filter(running_total__lt=50),
        activity.filter(hidden_from_student=True),
    ):
        assert 0 < few.count() < activity.count() / 3
