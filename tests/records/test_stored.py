import pytest

from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.models import Course
from recommendations.records.stored import catalogue_tables, load_tables, student_tables
from tests.support.university import make_tables, store

pytestmark = pytest.mark.django_db

TABLES = make_tables(
    records="""
        student_id,term,course_id,grade,status
        007,2024.1,NA,7.5,passed
        007,2024.2,"B,""2",,in_progress
        a8,2024.1,NA,0,failed
    """,
    terms="term,starts_on,regular\n2024.1,2024-02-01,yes",
    courses="course_id,title,credits\nNA,Numerical Analysis,4",
    requirements="programme,group,credits\nCS,core,all",
    waivers="student_id,course_id,kind\n007,C,met",
)


def test_the_database_gives_the_same_input_as_was_stored():
    store(TABLES)
    assert load_tables(demographics=True).fingerprint() == TABLES.fingerprint()
    assert student_tables(["007"]).fingerprint() == TABLES.of_students(["007"]).fingerprint()


def test_the_catalogue_is_kept_until_it_changes():
    store(TABLES)
    assert catalogue_tables() is catalogue_tables()
    Course.objects.filter(pk="NA").update(credits=6)
    changes.announce("edit", [], catalogue=True)
    assert catalogue_tables().courses.credits.max() == 6


def test_an_empty_installation_says_what_to_do():
    with pytest.raises(InputError, match="Import a records folder"):
        load_tables()
