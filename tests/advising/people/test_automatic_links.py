import pytest
from django.core.management import call_command
from django.test import Client

from lti.models import Platform
from recommendations.advising.people import automatic_links, manual_links
from recommendations.advising.people.models import Person, Site
from recommendations.advising.people.tasks import tidy_launches
from recommendations.demo.moodle.platform import LTI, User
from recommendations.demo.moodle.server import StandInMoodle
from recommendations.engine.errors import InputError
from recommendations.records.changes import announce
from recommendations.records.models import Advisor, Appointment, Erased, Student
from recommendations.records.moodle import accounts as sync
from recommendations.records.moodle import credentials
from recommendations.records.moodle.models import Site as MoodleSite
from recommendations.records.pseudonyms import pseudonym
from tests.support.launches import ADA, BEN, TINA, launch, student_id, viewer

ROLES = "http://purl.imsglobal.org/vocab/lis/v2/"


def students(*rows):
    for pk, moodle_user_id, username in rows:
        Student.objects.create(student_id=pk, moodle_user_id=moodle_user_id, username=username)


def typed(id_number):
    return {LTI + "lis": {"person_sourcedid": id_number}}


def lock(locked=True):
    MoodleSite(pk=1, id_number_locked=locked).save()


@pytest.fixture
def second(moodle, settings):
    with StandInMoodle(settings.PUBLIC_URL) as server:
        call_command(*server.platform.registration())
        yield server


# Ada is Moodle user 3, with the username ada.
ROWS = {
    "by id": ([("A", "3", "")], "A"),
    "by username": ([("A", "", "ada")], "A"),
    "by username in another case": ([("A", "", "ADa")], "A"),
    "by id, though the username is shared": ([("A", "3", "ada"), ("B", "", "ada")], "A"),
    "by id, after a rename": ([("A", "3", "old"), ("B", "9", "ada")], "A"),
    "id twice": ([("A", "3", "ada"), ("B", "3", "")], None),
    "username twice": ([("A", "", "ada"), ("B", "", "Ada")], None),
    "id and username name different students": ([("A", "3", ""), ("B", "", "ada")], None),
    "username of a student with another id": ([("A", "9", "ada")], None),
    "id is no student id": ([("3", "", "")], None),
    "known to the sync alone": ([("moodle-3", "3", "")], "moodle-3"),
    "known to the sync, then to the registrar": ([("moodle-3", "3", ""), ("A", "", "ada")], "A"),
}


@pytest.mark.parametrize("case", ROWS)
def test_who_is_linked(client, moodle, case):
    rows, expected = ROWS[case]
    students(*rows)
    launch(client, moodle.platform)
    assert student_id(client) == expected


def test_blank_and_editable_values_link_nobody(client, moodle):
    Student.objects.create(student_id="A", name="Ada", email="ada@example.edu")
    students(("B", "", "ben"))
    custom = {"username": "ben", "sis_id": "A", "student_id": "A", "moodle_user_id": "3", "view": "advisor"}
    claims = {LTI + "custom": custom, "email": "ada@example.edu", "preferred_username": "ben", **typed("A")}
    assert launch(client, moodle.platform, User("9", "Ada"), claims).url == "/"
    assert student_id(client) is None


@pytest.mark.parametrize(
    "roles",
    [
        [],
        ["institution/person#Instructor", "membership#Learner"],
        ["institution/person#Administrator", "system/person#Administrator", "membership#Mentor"],
    ],
)
def test_no_role_grants_anything(client, moodle, campus, roles):
    launch(client, moodle.platform, BEN, {LTI + "roles": [ROLES + role for role in roles]})
    assert (student_id(client), viewer(client).advisor) == ("S1002", None)


def test_a_corrected_file_takes_effect_in_open_sessions(client, moodle):
    students(("A", "3", ""), ("B", "", ""))
    launch(client, moodle.platform)
    Student.objects.filter(pk="B").update(moodle_user_id="3")
    assert student_id(client) is None
    Student.objects.filter(pk="A").update(moodle_user_id="")
    assert student_id(client) == "B"
    Student.objects.update(moodle_user_id="")
    assert student_id(client) is None


@pytest.mark.parametrize("changed", [None, ["A"]])
def test_an_import_empties_the_queue(client, moodle, django_capture_on_commit_callbacks, changed):
    launch(client, moodle.platform, changes={"email": "ada@example.edu", **typed("A")})
    assert Person.objects.waiting().get().email == "ada@example.edu"
    students(("A", "3", ""))
    with django_capture_on_commit_callbacks(execute=True):
        announce("import", changed, catalogue=False)
    assert Person.objects.values_list("student", "email", "id_number").get() == ("A", "", "")


def test_a_username_that_has_moved_to_another_account_follows_it(client, moodle):
    students(("A", "", "ada"))
    launch(client, moodle.platform)
    launch(client, moodle.platform, User(ADA.id))
    assert student_id(client) == "A"
    launch(new := Client(), moodle.platform, User("99", username="ada"))
    assert (student_id(client), student_id(new)) == (None, "A")


def test_an_advisor_follows_the_list_and_needs_an_appointment(client, moodle, campus):
    assert launch(client, moodle.platform, TINA).url == "/advising/"
    Advisor.objects.update(moodle_user_id="13")
    assert viewer(client).advisor is None
    Advisor.objects.update(moodle_user_id=TINA.id)
    assert viewer(client).advisor
    Appointment.objects.all().delete()
    assert "No students are assigned" in client.get("/").text


def test_the_custom_value_chooses_only_between_ones_own_pages(client, moodle, campus):
    def landing(user, view):
        return launch(client, moodle.platform, user, {LTI + "custom": {"view": view}}).url

    assert [landing(ADA, "advisor"), landing(ADA, "/admin/"), landing(TINA, "student")] == [
        *["/advice/"] * 2,
        "/advising/",
    ]
    students(("T", TINA.id, ""))
    assert [landing(TINA, "student"), landing(TINA, "advisor")] == ["/advice/", "/advising/"]


@pytest.mark.parametrize(
    ("locale", "stored"), [("de", "de"), ("de_du", "de"), ("DE-AT", "de"), ("fr", "en"), (7, "en")]
)
def test_the_locale_is_one_of_ours(client, moodle, locale, stored):
    launch(client, moodle.platform, changes={LTI + "launch_presentation": {"locale": locale}})
    assert Person.objects.get().locale == stored


def test_an_id_number_counts_only_from_a_launch_while_it_is_locked(client, moodle):
    students(("A", "", ""))
    launch(client, moodle.platform, changes=typed("A"))
    lock()
    assert student_id(client) is None
    launch(client, moodle.platform, changes=typed("A"))
    assert student_id(client) == "A"
    lock(False)
    assert student_id(client) is None
    lock()
    assert student_id(client) is None


def test_the_lock_is_confirmed_once_and_for_the_site_that_owns_the_ids(client, moodle, second, admin_client):
    students(("A", "", ""))
    lock()
    launch(other := Client(), second.platform, changes=typed("A"))
    launch(client, moodle.platform, changes=typed("A"))
    assert (student_id(client), student_id(other)) == ("A", None)
    first, next_ = (f"/admin/people/site/{Site.objects.get(issuer=s.url).pk}/change/" for s in (moodle, second))
    admin_client.post(first, {"owns_ids": "on", "contact": "Office"})
    admin_client.post(next_, {"contact": "Office"})
    assert "Confirmed as locked" in admin_client.get(first).text
    admin_client.post(next_, {"owns_ids": "on"})
    launch(other, second.platform, changes=typed("A"))
    assert (student_id(client), student_id(other), MoodleSite.load().id_number_locked) == (None, None, False)


def test_no_grades_come_from_a_site_that_does_not_own_the_ids(moodle, second, monkeypatch):
    monkeypatch.setenv("MOODLE_TOKEN", "secret")
    monkeypatch.setenv("MOODLE_URL", moodle.url)
    assert credentials.in_force(MoodleSite.load()).url == moodle.url
    monkeypatch.setenv("MOODLE_URL", f"{second.url}/")
    with pytest.raises(InputError, match="belong to another site"):
        call_command("sync_moodle")


def test_a_locked_id_number_that_is_shared_or_contradicted_links_nobody(client, moodle):
    students(("A", "", ""), ("B", "9", ""), ("C", "", "carla"))
    lock()
    for number in ("B", "C", "", "A"):
        launch(client, moodle.platform, changes=typed(number))
        assert student_id(client) == (number if number == "A" else None)
    launch(ben := Client(), moodle.platform, BEN, typed("A"))
    assert student_id(client) is student_id(ben) is None


def test_ids_belong_to_the_first_site_until_the_administrator_picks_another(moodle, second, campus, admin_client):
    clients = [Client(), Client(), Client()]
    for client, server, user in zip(clients, (moodle, second, second), (ADA, ADA, TINA), strict=True):
        launch(client, server.platform, user)
    assert [student_id(clients[0]), student_id(clients[1]), viewer(clients[2]).advisor] == ["S1001", None, None]
    admin_client.post(f"/admin/people/site/{Site.objects.get(issuer=second.url).pk}/change/", {"owns_ids": "on"})
    assert [student_id(clients[0]), student_id(clients[1]), bool(viewer(clients[2]).advisor)] == [None, "S1001", True]


def test_removing_the_first_site_hands_its_ids_to_nobody(client, moodle, second, campus):
    launch(client, moodle.platform)
    Platform.objects.filter(issuer=moodle.url).delete()
    assert viewer(client) is None
    launch(client, second.platform)
    assert student_id(client) is None


def test_a_mistyped_first_address_can_be_corrected(moodle):
    platform = Platform.objects.get()
    platform.issuer = "https://moodle.example.edu"
    platform.full_clean()
    platform.save()
    assert platform.auth_url == "https://moodle.example.edu/mod/lti/auth.php"
    assert Site.objects.values_list("issuer", "owns_ids").get() == (platform.issuer, True)


@pytest.mark.parametrize("mark", [("3", "moodle_user_id"), ("ada", "username")])
def test_an_erased_person_is_not_stored_again(client, moodle, mark):
    students(("A", "3", ""))
    Erased.objects.create(pseudonym=pseudonym(*mark))
    assert "Your data was erased" in launch(client, moodle.platform).text
    assert viewer(client) is None
    assert not Person.objects.exists()


def test_the_id_that_an_earlier_version_kept_of_an_erased_person_is_removed(moodle):
    Erased.objects.create(pseudonym=pseudonym("3", "moodle_user_id"))
    for sub in "34":
        Person.objects.create(issuer=moodle.url, sub=sub, dismissed=True)
    tidy_launches()
    assert Person.objects.get().sub == "4"


def test_an_erased_person_who_had_launched_before_is_not_linked_by_files_or_staff(client, moodle):
    launch(client, moodle.platform)
    students(("A", "3", ""))
    Erased.objects.create(pseudonym=pseudonym("3", "moodle_user_id"))
    assert student_id(client) is None
    with pytest.raises(InputError, match="erased"):
        manual_links.link(Person.objects.get(), Student.objects.get(), "registrar")


def test_a_staff_link_outranks_the_files_and_reaches_the_sync(client, moodle, campus):
    launch(client, moodle.platform)
    stale = Person.objects.get()
    manual_links.link(Person.objects.get(), Student.objects.get(pk="S1002"), "registrar")
    Student.objects.update(moodle_user_id="")
    automatic_links.relink([stale])
    assert student_id(client) == stale.student_id == "S1002"
    assert sync.staff_links() == {"3": "S1002"}
