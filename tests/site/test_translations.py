"""The German catalogue, and the pages of a German launch. After a change to any text, run `make translations`."""

import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import django
import polib
import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import resolve, reverse
from django.utils.timezone import now

from lti.causes import Cause
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Mail, RiskPoint
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.casework.student.deciding import decide
from recommendations.advising.guidance.questions import ask
from recommendations.advising.people.models import Person
from recommendations.advising.plans import services
from recommendations.records.changes import announce
from recommendations.records.models import Course, Institution, Student
from recommendations.records.moodle.models import Activity
from recommendations.runs.published import advice_published
from tests.conftest import need
from tests.support.browser import PHONE
from tests.support.casework import viewer_for
from tests.support.college import COURSES, college_tables, plan_with
from tests.support.installation import ROOT
from tests.support.people import appoint, launched
from tests.support.runs import publish
from tests.support.university import store

CATALOGUE = Path("de/LC_MESSAGES/django.po")
GERMAN = ROOT / "courserec_site/locale" / CATALOGUE
PLACEHOLDER = re.compile(r"%\(\w+\)[.\d]*[sdf]|%%|\{\w+\}|</?\w+>")
WORD = re.compile(r"[^\W\d_]{2,}")
# A point before one or two digits, other than in a term's name, such as 2024.1.
DECIMAL_POINT = re.compile(r"(?<![\d.])\d{1,3}\.\d{1,2}(?![\d.])")
# All that people have typed is this word.
TYPED = "Zebulon"
STUDENTS = ("new", "waiting", "failed", "done", "truncated")


def forms_of(entry):
    """Pairs of English and German."""
    if entry.msgid_plural:
        return zip((entry.msgid, entry.msgid_plural), entry.msgstr_plural.values(), strict=True)
    return [(entry.msgid, entry.msgstr)]


def messages(catalogue):
    return {(entry.msgctxt, *pair) for entry in catalogue for pair in forms_of(entry)}


def test_the_catalogue_has_the_messages_of_the_source(tmp_path, settings, monkeypatch):
    need(shutil.which("xgettext"), "gettext")
    for folder in ("courserec_site", "lti", "recommendations", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("locale", "__pycache__"))
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    call_command("makemessages", locale=["de"], verbosity=0)
    source, german = (
        {(entry.msgctxt, entry.msgid, entry.msgid_plural) for entry in polib.pofile(path)}
        for path in (tmp_path / "locale" / CATALOGUE, GERMAN)
    )
    assert source == german


def test_every_message_is_translated_with_its_placeholders():
    for entry in polib.pofile(GERMAN):
        assert entry.translated(), entry.msgid
        for english, german in forms_of(entry):
            assert sorted(PLACEHOLDER.findall(german)) == sorted(PLACEHOLDER.findall(english)), english
            assert "%" not in PLACEHOLDER.sub("", german), english


def test_the_compiled_catalogue_is_current():
    assert messages(polib.mofile(GERMAN.with_suffix(".mo"))) == messages(polib.pofile(GERMAN))


class Page(HTMLParser):
    """What a page says, where it leads, and the attribute values that only a machine reads."""

    SPOKEN = ("aria-label", "title", "alt", "placeholder", "data-label")

    def __init__(self, html):
        super().__init__()
        self.texts, self.values, self.links, self.actions, self.marked_english = [], [], [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = {name: value or "" for name, value in attributes}
        self.marked_english = attributes.get("lang") == "en"
        for name, value in attributes.items():
            (self.texts if name in self.SPOKEN else self.values).append(value)
        if tag == "a":
            self.links.append(attributes["href"])
        if tag == "form" and attributes.get("method") == "post":
            self.actions.append(attributes.get("action", ""))

    def handle_data(self, data):
        # What a script or a style sheet holds is not shown.
        if not self.marked_english and self.cdata_elem not in self.CDATA_CONTENT_ELEMENTS:
            self.texts.append(data)


def pages(client, start):
    """One page of each kind that links lead to: a kind is a view with the names in its query."""
    waiting, seen = [start], set()
    while waiting:
        address = urlsplit(path := waiting.pop(0))
        if address.scheme or address.path.startswith("/admin/"):
            continue
        if (kind := (resolve(address.path).view_name, *sorted(parse_qs(address.query)))) in seen:
            continue
        seen.add(kind)
        response = client.get(path, follow=True)
        if response["Content-Type"].startswith("text/html"):
            page = Page(response.text)
            waiting += [urljoin(path, link) for link in page.links]
            yield path, page


@pytest.fixture
def advisor(db):
    """The college, with fractions in its credits and one of each thing that people make about the student "failed"."""
    store(college_tables(max_credits=24.5))
    Course.objects.filter(credits=5).update(credits=4.5)
    Student.objects.update(name=TYPED, email=f"{TYPED}@{TYPED}.{TYPED}")
    announce("import", None, False)
    Activity.objects.create(student_id="failed", course_id="L2", term_id="2023.2", running_total=3.5, synced_at=now())
    RiskPoint.objects.create(student_id="failed", term="2023.2", day=days_ahead(-90), percent=33)
    run = publish("2024.1", method="hybrid", run_after_changes=False)
    viewer, student = viewer_for(appoint(TYPED, programme="CS")), Student.objects.get(pk="failed")
    raise_flag(viewer, "failed", TYPED)
    add_note(viewer, "failed", TYPED, shared=True, follow_up_on=days_ahead(0))
    decide(viewer, "failed", "prerequisites", "M3", TYPED)
    decide(viewer, "failed", "recommended", "L2", TYPED)
    services.send(plan := plan_with(student, "2024.1", ["M1", "L2"]))
    student.plans.filter(pk=plan.pk).update(name=TYPED)
    ask(student, TYPED)
    Mail.objects.create(student=student, state="failed", to=student.email, subject=TYPED, body=TYPED)
    # Last, because a decision computes the student's figure again.
    run.risks.filter(student="failed").delete()
    reasons = [{"code": "grades", "values": {"average": 4.25, "usual_grade": 6.5}}]
    run.risks.create(student_id="failed", programme="CS", risk=0.87, risk_if_passed=0.4, flagged=True, reasons=reasons)
    advice_published.send(None, run=run, students=["failed"])
    return viewer.advisor


@pytest.fixture
def faults_of(tmp_path, settings):
    """Blanks every translation, so that a word left on a page was never marked. Returns what is wrong with a page."""

    def blanked(text):
        return " # ".join(["", *PLACEHOLDER.findall(text), ""])

    catalogue = polib.pofile(GERMAN)
    for entry in catalogue:
        entry.msgstr = blanked(entry.msgstr)
        entry.msgstr_plural = {form: blanked(text) for form, text in entry.msgstr_plural.items()}
    (tmp_path / CATALOGUE).parent.mkdir(parents=True)
    catalogue.save_as_mofile((tmp_path / CATALOGUE).with_suffix(".mo"))
    settings.LOCALE_PATHS = [tmp_path]
    # Django words dates and the errors of form fields itself.
    of_django = polib.mofile(Path(django.__file__).parent / "conf/locale" / CATALOGUE.with_suffix(".mo"))
    known = " ".join(german for _context, _english, german in messages(of_django))
    known += COURSES.split("\n", 2)[2] + f" Courserec {TYPED} CS core electives CSV XLSX"

    def faults(page):
        fields = {Student: "pk", Person: "sub", Institution: "name"}
        data = [value for model, field in fields.items() for value in model.objects.values_list(field, flat=True)]
        text = re.sub(r"\{\w+\}", "", " ".join(page.texts))
        unmarked = set(WORD.findall(text)) - set(WORD.findall(" ".join([known, *data])))
        commas = [value for value in page.values if re.fullmatch(r"[\w-]*\d,\d+%?", value)]
        return [*unmarked, *DECIMAL_POINT.findall(text), *commas]

    return faults


def visitors(advisor):
    yield from (({"student_id": student_id}, "/advice/") for student_id in STUDENTS)
    yield {"advisor": advisor}, "/advising/"
    yield {}, "/"


def test_a_german_launch_shows_no_english_and_puts_commas_only_in_text(advisor, faults_of):
    faults, shown = {}, set()
    for who, start in visitors(advisor):
        client = launched(**who, locale="de")
        for path, page in pages(client, start):
            shown |= {resolve(urlsplit(path).path).view_name, *page.values}
            faults[f"{who} {path}"] = faults_of(page)
            # An empty form brings out the messages about what is missing.
            for action in set(page.actions) if who.get("student_id", "failed") == "failed" else ():
                # Signing out ends the launch, so the browser chooses the next page's language.
                headers = {"Accept-Language": "de"} if action == reverse("people:sign_out") else {}
                with transaction.atomic():
                    answer = client.post(urljoin(path, action), follow=True, headers=headers)
                    faults[f"{who} POST {urljoin(path, action)}"] = faults_of(Page(answer.text))
                    transaction.set_rollback(True)
    assert not {request: found for request, found in faults.items() if found}
    assert {"guidance:course", "plans:fastest", "privacy:index", "casework:programme", "cw-plot"} <= shown


def test_unmarked_text_and_misplaced_separators_are_noticed(db, faults_of):
    page = Page('<p aria-label="Unmarked">2024.1: 4.5 or 4,5</p><rect width="12,5%" x="12.5%"/>')
    assert sorted(faults_of(page)) == ["12,5%", "4.5", "Unmarked", "or"]


def test_without_a_launch_the_browser_chooses_the_language(db):
    client = Client(headers={"Accept-Language": "de-AT,de;q=0.9,en;q=0.8"})
    refusal = client.get("/lti/launch/").text
    assert "Courserec ließ sich nicht öffnen" in refusal
    assert not [cause for cause in Cause if cause.value in refusal]
    assert "Ihre Sitzung ist beendet" in client.get("/advice/").text
    assert 'lang="en"' in client.get("/admin/login/").text


# The words that stick out of their box, or that a line break cuts other than at a soft hyphen.
SQUEEZED = """() => {
  const found = [], range = new Range(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    let box = node.parentElement;
    if (!box.checkVisibility() || box.closest("svg, textarea, .visually-hidden, .skip, thead")) continue;
    while (getComputedStyle(box).display === "inline") box = box.parentElement;
    // Clipped text is there for screen readers only.
    if (getComputedStyle(box).clipPath !== "none") continue;
    for (const word of node.data.matchAll(/(?<![\\p{L}\\xad])\\p{L}\\p{Ll}+/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const parts = [...range.getClientRects()], edge = box.getBoundingClientRect().right + 1;
      if (parts.some(part => part.top > parts[0].top + 5 || part.right > edge)) found.push(word[0]);
    }
  }
  return document.documentElement.scrollWidth > innerWidth ? [...found, "the page"] : found;
}"""


def test_german_words_fit_on_a_phone(transactional_db, advisor, page_as):
    squeezed = {}
    for who, start in (({"student_id": "failed"}, "/advice/"), ({"advisor": advisor}, "/advising/")):
        browser = page_as(**who, locale="de", viewport=PHONE)
        for path in {urlsplit(path).path: path for path, _page in pages(launched(**who), start)}.values():
            browser.goto(path)
            browser.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
            squeezed[path] = browser.evaluate(SQUEEZED)
    assert not {path: words for path, words in squeezed.items() if words}
