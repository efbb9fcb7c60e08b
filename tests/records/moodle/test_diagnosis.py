import pytest
from django.urls import reverse

from recommendations.demo.webservices.app import Fault
from recommendations.demo.webservices.site import CAPABILITIES, Enrolment, Item
from recommendations.records.moodle import service
from recommendations.records.moodle.capabilities import ACTIVITY_KINDS
from recommendations.records.moodle.diagnosis import diagnose
from recommendations.records.moodle.models import Site
from tests.support.moodle_sites import ADA, BEN, OLD_ROLE, finished, running, sync


@pytest.fixture
def varied(moodle):
    items = [Item(kind, module=kind) for kind in ACTIVITY_KINDS]
    items += [Item(state, module="scorm", **{state: True}) for state in ("hidden", "in_hidden_section", "needs_grade")]
    moodle.site.hides_last_access = True
    moodle.site.courses = [
        running(2, "CS1", Enrolment(ADA, [30, 40], hidden={1}), (BEN, 20), completion=True),
        running(3, "CS2", (ADA, 30), separate_groups=True),
        finished(4, "Old", (ADA, 30, 40), visible=False),
        running(5, "CS3", (ADA, 30), items=items),
    ]
    return moodle


def test_a_whole_role_is_proved(varied):
    result = diagnose(Site.load())
    assert (result.errors, result.missing, result.omitted_items) == ([], {}, [])
    assert {"webservice/rest:use", *result.proved} == CAPABILITIES


@pytest.mark.parametrize("name", sorted({*CAPABILITIES, *service.REQUIRED, *service.OPTIONAL}))
def test_each_missing_function_and_capability_is_named(varied, name):
    if name == "moodle/course:viewhiddencourses":
        sync("preview")
    varied.site.capabilities.discard(name)
    varied.site.missing_functions.add(name)
    result = diagnose(Site.load())
    # Nothing is lost without this one on Moodle 4.5, so it can be proved but never found missing.
    named = result.unconfirmed if name == "mod/lesson:view" else result.missing or result.suspects
    assert list(named) == [name] or (not result.site_name and name in result.errors[0])


def test_the_page_names_what_the_old_role_lacks(varied, admin_client):
    varied.site.capabilities = set(OLD_ROLE)
    page = admin_client.post(reverse("admin:moodle_site_test")).text
    assert "Nothing was found missing" not in page
    assert "“quiz” in CS3" in page


def test_hidden_courses_that_were_never_seen_cannot_be_confirmed(varied):
    varied.site.capabilities.remove("moodle/course:viewhiddencourses")
    assert list(diagnose(Site.load()).unconfirmed) == ["moodle/course:viewhiddencourses"]


def test_a_refused_participant_list_names_its_capability(varied):
    varied.faults = [Fault(service.ROSTER, errorcode="nopermissions")]
    assert list(diagnose(Site.load()).missing) == ["moodle/course:enrolreview"]


@pytest.mark.parametrize("first_id", [2, 40_000])
def test_the_first_test_never_lists_every_course(moodle, first_id):
    moodle.site.courses = [running(first_id + number, f"CS{number}", (ADA, 30)) for number in range(4000)]
    moodle.faults = [Fault(service.COURSES, when=lambda form: "field" not in form, status=504)]
    result = diagnose(Site.load())
    assert (result.errors, "moodle/grade:viewall" in result.proved) == ([], True)
