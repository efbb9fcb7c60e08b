import io
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest
from django.core.management import call_command
from django.db import transaction

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.models import Flag, Note, SavedView
from recommendations.advising.people.models import Person
from recommendations.advising.privacy.erasure import erase
from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.synthetic import synthetic_site
from recommendations.engine.errors import InputError
from recommendations.records.models import Erased, Student
from recommendations.records.pseudonyms import erased_among, erased_students
from recommendations.runs.models import Artifact, Run
from tests.support.installation import Installation
from tests.support.people import appoint
from tests.support.services import postgresql_programs

NAME = "Zebedee Quillfeather"
WORK = """
from django.core.files import File
from recommendations.advising.guidance import choices
from recommendations.advising.privacy import rights
from recommendations.records.uploads import flow
student, other = Student.objects.get(name="{name}"), Student.objects.exclude(name="{name}").first()
choices.accept(student)
Note.objects.create(student=student, text="Met {name}")
Note.objects.create(student=other, text=f"Works with {name} ({{student.pk}})")
LogEntry.objects.log_actions(User.objects.create(username="staff").pk, [student, *student.records.all()], 2)
rights.release(rights.request_full_file(student), "staff")
flow.start([File(open("records/students.csv", "rb"))], "staff")
"""


def everything_stored(installation):
    files = [path.read_bytes() for path in (installation.folder / "home").rglob("*") if path.is_file()]
    if url := installation.env.get("DATABASE_URL"):
        files.append(subprocess.run([postgresql_programs() / "pg_dump", url], capture_output=True, check=True).stdout)
    return b"".join(files)


def check_nothing_is_left(installation):
    installation.manage("generate_records", folder := installation.folder / "records", "--students=120", "--seed=4")
    records = (folder / "records.csv").read_text().splitlines()
    student_id = [line.split(",")[0] for line in records if ",in_progress" in line][-1]
    header, *rows = (folder / "students.csv").read_text().splitlines()
    row = dict(zip(header.split(","), next(row for row in rows if row.startswith(student_id)).split(","), strict=True))
    edited = [line.replace(row["name"], NAME) if line.startswith(student_id) else line for line in rows]
    (folder / "students.csv").write_text("\n".join([header, *edited]))
    words = [word.encode() for word in (student_id, NAME, row["email"])]

    with StandInMoodle(installation.url) as moodle, serve(synthetic_site(folder)) as services:
        installation.env |= {"MOODLE_URL": services.url, "MOODLE_TOKEN": services.site.token}

        def bring_in():
            installation.manage("import_records", folder)
            installation.manage("sync_moodle")
            user = User(row["moodle_user_id"], NAME, row["username"])
            moodle.platform.launch(httpx.Client(timeout=60), moodle.platform.claims(user))

        installation.manage(*moodle.platform.registration())
        web = installation.serve()
        bring_in()
        installation.manage("recommend", "--local")
        installation.shell(WORK.format(name=NAME))
        assert all(word in everything_stored(installation) for word in words)

        installation.manage("erase_student", student_id, "--yes")
        if "DATABASE_URL" not in installation.env:
            # Whether a gap holds an old copy is chance. A file without free pages has been written afresh, and has none.
            with closing(sqlite3.connect(installation.folder / "home/courserec.sqlite3")) as database:
                assert database.execute("PRAGMA freelist_count").fetchone() == (0,)
        for _ in ("erased", "imported, synced and launched again"):
            stored = everything_stored(installation)
            assert [word for word in words if word in stored or word.hex().encode() in stored] == []
            bring_in()
        installation.kill(web)


def test_nothing_is_left_on_postgresql(installation):
    check_nothing_is_left(installation)


def test_nothing_is_left_in_the_embedded_database(tmp_path):
    with Installation(tmp_path) as embedded:
        check_nothing_is_left(embedded)


def test_the_admin_erases_drops_the_models_and_keeps_the_audit_trail(student, admin_client):
    form = {"student_id": student.pk, "again": "other"}
    assert "The two ids differ" in admin_client.post("/admin/privacy/erasure/add/", form).text
    others = Student.objects.count() - 1
    admin_client.post("/admin/privacy/erasure/add/", form | {"again": student.pk})
    assert Student.objects.count() == others
    assert not Artifact.objects.filter(name__startswith=Artifact.MODEL).exists()
    assert Run.objects.latest("pk").state == "queued"
    assert entries_about(student.pk).first().action == "erasure"


def test_a_namesake_and_an_advisors_own_account_are_left_alone(student):
    namesake = Student.objects.exclude(pk=student.pk).first()
    Student.objects.filter(pk=namesake.pk).update(name=student.name, moodle_user_id=student.moodle_user_id)
    note = Note.objects.create(student=namesake, text=f"Met {student.name}")
    tutor = Person.objects.create(issuer="x", sub="2", student=student, advisor=appoint(programme="Other"))
    erase([student.pk], by="test")
    assert Note.objects.get().text == note.text
    assert erased_among([student.moodle_user_id], "moodle_user_id") == set()
    assert Person.objects.filter(pk=tutor.pk, student=None, advisor=tutor.advisor).exists()


def test_an_unknown_id_erases_nobody(student):
    with pytest.raises(InputError, match="no student “S0”"):
        erase([student.pk, "S0"], by="test")
    assert student.records.exists()


def test_another_secret_stops_an_import_instead_of_bringing_people_back(student, settings):
    erase([student.pk], by="test")
    settings.SECRET_KEY = "another"
    with pytest.raises(InputError, match="another SECRET_KEY"):
        erased_among([student.pk])
    with pytest.raises(InputError, match="another SECRET_KEY"):
        erase([Student.objects.earliest("pk").pk], by="test")


def test_mentions_go_from_others_flags_and_from_saved_searches(student):
    other, advisor = Student.objects.exclude(pk=student.pk).first(), appoint(programme="Other")
    reason = {"code": "manual", "values": {"text": f"Fell out with {student.name.upper()}"}}
    flag = Flag.objects.create(student=other, kind="manual", reason=reason)
    flag.events.create(action="raised", details={"reason": reason})
    for name, search in (("Mine", student.name), ("Theirs", other.pk)):
        SavedView.objects.create(advisor=advisor, name=name, filters={"q": search})
    erase([student.pk], by="test")
    flag.refresh_from_db()
    assert flag.reason["values"] == flag.events.get().details["reason"]["values"] == {"text": "Fell out with [erased]"}
    assert SavedView.objects.get().name == "Theirs"


def test_another_letter_case_does_not_bring_the_student_back(student):
    erase([student.pk], by="test")
    assert erased_among([student.pk.swapcase()]) == {student.pk.swapcase()} != {student.pk}


def test_the_form_names_the_student_before_it_erases(student, admin_client):
    assert "no such student" in admin_client.get("/admin/privacy/erasure/add/", {"student_id": "S0"}).text
    page = admin_client.get("/admin/privacy/erasure/add/", {"student_id": student.pk})
    assert 'value="Erase Zoë Quillfeather for good"' in page.text
    assert entries_about(student.pk).first().action == "admin: erasure form"
    assert student.records.exists()


@pytest.mark.parametrize(
    ("student_id", "user", "username", "passed_over"),
    [
        ("54321", "", "", True),
        ("054321.0", "", "", True),
        ("X9", "4711", "", True),
        ("X9", "", "LPopescu", True),
        ("543210", "4712", "other", False),
        ("00054321", "", "", False),
    ],
)
def test_an_erased_student_is_known_under_another_id(db, student_id, user, username, passed_over):
    Student.objects.create(pk="0054321", moodle_user_id="4711", username="lpopescu")
    Student.objects.create(pk="00054321")
    erase(["0054321"], by="test")
    assert bool(erased_students([student_id], {student_id: user}, {student_id: username})) == passed_over


def test_one_command_erases_again_after_a_restore(db, settings, tmp_path):
    settings.HOME = tmp_path
    Student.objects.bulk_create([Student(pk="S1", name="Liam Popescu"), Student(pk="S2")])
    Note.objects.create(student_id="S2", text="Works with Liam Popescu")
    with transaction.atomic():
        Student.objects.create(pk="LATER")
        erase(["S1"], by="test")
        erase(["LATER"], by="test")
        # The database goes back to its backup.
        transaction.set_rollback(True)
    assert b"S1" not in b"".join(path.read_bytes() for path in (tmp_path / "erasures").iterdir())
    call_command("erase_again", stdout=(said := io.StringIO()))
    assert "Erasures repeated: 2, students: 1" in said.getvalue()
    assert (Student.objects.get().pk, Note.objects.get().text) == ("S2", "Works with [erased]")
    assert erased_among(["S1", "S2", "LATER"]) == {"S1", "LATER"}

    # Someone whom staff have taken back since is not erased a second time.
    Erased.objects.all().delete()
    Student.objects.create(pk="S1")
    call_command("erase_again", stdout=said)
    assert Student.objects.count() == 2


def test_erasing_again_names_what_it_cannot_use(db, settings, tmp_path):
    settings.HOME = tmp_path
    with pytest.raises(InputError, match="There is no folder"):
        call_command("erase_again")
    with transaction.atomic():
        erase([Student.objects.create(pk="S1").pk], by="test")
        transaction.set_rollback(True)
    settings.SECRET_KEY = "another"
    with pytest.raises(InputError, match="another SECRET_KEY"):
        call_command("erase_again")
    (tmp_path / "erasures" / "cut.json").write_text("{")
    with pytest.raises(InputError, match=r"cut\.json cannot be read"):
        call_command("erase_again")
