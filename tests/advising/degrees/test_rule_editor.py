import pytest

from recommendations.advising.audit.log import entries_about
from recommendations.advising.degrees import rule_editing
from recommendations.advising.degrees.rule_editing import RuleRow, stored_rule_set
from recommendations.records.models import Rule, Student
from tests.support.degrees import committed
from tests.support.staff import member_of

ADD = "/admin/records/rule/add/"


@pytest.fixture
def registrar():
    return member_of("registrar")


def editor_of(programme):
    return f"/admin/records/rule/{Rule.objects.filter(programme=programme).first().pk}/change/"


def submit(client, page, save=False, **typed):
    """Sends the form of `page` back, as a browser would. `form_0_rule` stands for the field `form-0-rule`."""
    form, rows, stored = (page.context[name] for name in ("form", "rows", "stored"))
    fields = [*form, *rows.management_form, *(field for row in rows for field in row)]
    data = {field.html_name: field.value() for field in fields if field.value() not in (None, False)}
    data |= {"form-INITIAL_FORMS": rows.initial_form_count()} | ({"save": "yes"} if save else {})
    data |= {"stored_programme": stored.programme, "stored_from_term": stored.from_term} if stored else {}
    data |= {key.replace("_", "-") if key.startswith("form_") else key: value for key, value in typed.items()}
    with committed():
        return client.post(page.request["PATH_INFO"], data)


def test_a_change_is_read_back_with_whose_audit_it_alters_and_is_saved_only_then(registrar):
    before = stored_rule_set("CS", "")
    checked = submit(registrar, registrar.get(editor_of("CS")), save=True, form_0_rule="36 credits in all")
    review = checked.context["review"]
    assert (review.lines[0].text, stored_rule_set("CS", "")) == ("36 credits in all.", before)
    altered = {
        one.student_id: (one.was_complete, one.is_complete, one.missing_after) for one in review.alterations.changed
    }
    assert (altered["done"], altered["finishing"]) == ((True, False, 6), (False, False, 6))
    assert entries_about("done").get().action == "admin: check of degree rules"
    assert submit(registrar, checked, save=True).status_code == 302
    assert stored_rule_set("CS", "").rows == (RuleRow("Total", "36 credits in all"), *before.rows[1:])
    assert Student.objects.get(pk="done").summary.completion == "short"


def test_a_new_average_alters_the_audit_of_those_below_it_though_it_takes_no_credits(registrar):
    typed = {"form_6_requirement": "Average", "form_6_rule": "average of at least 7"}
    (altered,) = submit(registrar, registrar.get(editor_of("CS")), **typed).context["review"].alterations.changed
    assert (altered.student_id, altered.open_after - altered.open_before) == ("weak", 1)


def test_an_edit_after_the_check_is_checked_again(registrar):
    checked = submit(registrar, registrar.get(editor_of("CS")), form_0_rule="36 credits in all")
    again = submit(registrar, checked, save=True, form_0_rule="60 credits in all")
    assert again.context["review"].lines[0].text == "60 credits in all."
    assert stored_rule_set("CS", "").rows[0].rule == "30 credits in all"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"form_0_rule": "30 credits in al"}, "CS, “Total”"),
        ({"form_1_rule": "CS1 and CS9"}, "CS9"),
        ({"form_3_DELETE": "on"}, "Intelligence"),
        ({"form_6_requirement": "core", "form_6_rule": "CS1"}, "Two requirements are called"),
        ({"form_6_requirement": "Extra"}, "This field is required"),
        ({"form_0_requirement": "x" * 900}, "characters"),
    ],
)
def test_rules_that_cannot_be_used_are_refused_and_stay_typed(registrar, typed, cause):
    before = stored_rule_set("CS", "")
    refused = submit(registrar, registrar.get(editor_of("CS")), save=True, form_5_note="Typed with care", **typed)
    assert (refused.status_code, stored_rule_set("CS", "")) == (400, before)
    assert cause in refused.text
    assert "Typed with care" in refused.text


def test_a_rule_that_nobody_could_meet_is_named_before_and_after_saving(registrar):
    sentence = "MATH, “Mathematics”: nobody could meet this"
    assert "found no rule that nobody could meet" in registrar.get("/admin/records/rule/plain-words/").text
    checked = submit(registrar, registrar.get(editor_of("MATH")), form_0_rule="18 credits from MAT1, MAT2")
    assert sentence in checked.text
    submit(registrar, checked, save=True)
    assert sentence in registrar.get("/admin/records/rule/plain-words/").text


def test_a_version_for_later_entrants_leaves_the_others_alone(registrar):
    copy = registrar.get(ADD, {"programme": "CS"})
    assert "has rules for that term already" in submit(registrar, copy).text
    checked = submit(registrar, copy, programme="cs", from_term="Fall 2025", form_0_rule="48 credits in all")
    assert [one.student_id for one in checked.context["review"].alterations.changed] == ["midway"]
    submit(registrar, checked, save=True)
    assert [stored_rule_set("CS", term).rows[0].rule[:2] for term in ("", "Fall 2025")] == ["30", "48"]


def test_rows_are_reordered_and_removed(registrar):
    checked = submit(registrar, registrar.get(editor_of("BIO")), form_0_ORDER="9")
    submit(registrar, checked, save=True)
    assert [row.requirement for row in stored_rule_set("BIO", "").rows] == ["Biology", "Total"]
    checked = submit(registrar, registrar.get(editor_of("MATH")), save=True, form_0_DELETE="on")
    assert stored_rule_set("MATH", "").rows
    submit(registrar, checked, save=True)
    assert not stored_rule_set("MATH", "").rows


def test_a_colleague_s_change_is_not_written_over(registrar):
    checked = submit(registrar, registrar.get(editor_of("MATH")), form_0_rule="MAT1")
    stored = stored_rule_set("MATH", "")
    rule_editing.save(theirs := stored._replace(rows=(RuleRow("Algebra", "MAT2"),)), stored.version)
    assert "have changed since you read them" in submit(registrar, checked, save=True).text
    assert stored_rule_set("MATH", "") == theirs


def test_a_large_programme_is_sampled_and_says_so(registrar, monkeypatch):
    monkeypatch.setattr(rule_editing, "STUDENTS_COMPARED", 3)
    found = submit(registrar, registrar.get(editor_of("CS"))).context["review"].alterations
    assert (found.checked, found.total, found.changed) == (3, 6, [])


def test_only_the_registrar_edits_and_the_advising_lead_reads():
    lead, operator = member_of("advising lead"), member_of("operator")
    assert "Programming and Data Structures" in lead.get(editor_of("CS"), follow=True).text
    refused = [lead.post(editor_of("CS")), lead.get(ADD), operator.get("/admin/records/rule/plain-words/")]
    assert [response.status_code for response in refused] == [403] * 3
