"""The admin's pages for degree rules: the editor of one programme's rules, and all of them in plain words."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recommendations.advising.audit import log
from recommendations.advising.degrees import rule_editing
from recommendations.advising.degrees.rule_editing import MOST_RULES, Review, RuleRow, RuleSet
from recommendations.engine.errors import InputError
from recommendations.records.models import Rule, Term
from recommendations.runs import histories

ALTERATIONS_LISTED = 200


class VersionForm(forms.Form):
    programme = forms.CharField(help_text="As in the students' records.")
    from_term = forms.ChoiceField(label="For entry from", required=False)
    # The version of the stored rules when the page was opened. It is blank for new rules.
    opened = forms.CharField(widget=forms.HiddenInput, required=False)
    # The version of the typed rules when they were last checked. Only those can be saved.
    checked = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, stored: RuleSet | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        terms = Term.objects.order_by("starts_on", "pk").values_list("pk", "pk")
        self.fields["from_term"].choices = [("", "The beginning"), *terms]  # type: ignore[attr-defined]
        if stored:
            self.initial.update(programme=stored.programme, from_term=stored.from_term)
            self.fields["programme"].disabled = self.fields["from_term"].disabled = True


class RuleForm(forms.Form):
    requirement = forms.CharField(label="Name")
    rule = forms.CharField(widget=forms.Textarea({"rows": 2, "spellcheck": "false"}))
    note = forms.CharField(label="Note for students", required=False, widget=forms.Textarea({"rows": 2}))


RuleFormSet = forms.formset_factory(RuleForm, extra=3, max_num=MOST_RULES, can_order=True, can_delete=True)


def editor(request: HttpRequest, stored: RuleSet | None, copied: RuleSet | None = None) -> HttpResponse:
    """Edits the `stored` rules or, without them, new ones that begin as a copy of `copied`."""
    if request.method != "POST":
        return _show(request, stored, stored or copied or RuleSet("", "", ()), stored.version if stored else "")
    # The rows are bound without their initial values, so that a blank one is passed over and every other is read.
    form, rows = VersionForm(request.POST, stored=stored), RuleFormSet(request.POST)
    if form.is_valid() and rows.is_valid():
        try:
            return _check_or_save(request, stored, form.cleaned_data, rows.ordered_forms)
        except InputError as error:
            form.add_error(None, str(error).splitlines())
    return _page(request, stored, form, rows, status=400)


def plain_words(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"title": "Degree rules in plain words"}
    try:
        context |= {"versions": rule_editing.read_backs(histories.catalogue())}
        context |= {"problems": rule_editing.stored_problems(), "is_checked": True}
    except InputError as error:
        context["problems"] = [str(error)]
    return render(request, "admin/degrees/plain_words.html", _admin_context(request) | context)


def _check_or_save(request: HttpRequest, stored: RuleSet | None, typed: dict[str, str], rows: Any) -> HttpResponse:
    typed_rows = [RuleRow(*(row.cleaned_data[name] for name in RuleRow._fields)) for row in rows]
    rule_set = rule_editing.read_rule_set(typed["programme"], typed["from_term"], typed_rows)
    if not stored and rule_editing.stored_rule_set(rule_set.programme, rule_set.from_term).rows:
        raise InputError(f"{rule_set.programme} has rules for that term already. Choose a later term, or edit those.")
    if not stored and not rule_set.rows:
        raise InputError("Write at least one rule.")
    if "save" in request.POST and typed["checked"] == _checked_mark(rule_set):
        rule_editing.save(rule_set, typed["opened"])
        saved = Rule.objects.filter(programme=rule_set.programme, from_term=rule_set.from_term)
        for rule in saved:
            admin.site.get_model_admin(Rule).log_change(request, rule, f"Saved as: {rule.rule}")
        messages.success(request, f"The rules of {rule_set.programme} are saved.")
        return redirect("admin:records_rule_changelist")
    if "save" in request.POST:
        messages.warning(
            request, "The rules were edited after their check, so nothing is saved yet. This is the new check."
        )
    return _show(request, stored, rule_set, typed["opened"], rule_editing.review(rule_set))


def _checked_mark(rule_set: RuleSet) -> str:
    """Never blank, so that removing every rule needs its check too."""
    return f"checked:{rule_set.version}"


def _show(
    request: HttpRequest, stored: RuleSet | None, shown: RuleSet, opened: str, review: Review | None = None
) -> HttpResponse:
    initial = {"programme": shown.programme, "from_term": shown.from_term, "opened": opened}
    form = VersionForm(initial=initial | {"checked": _checked_mark(shown) if review else ""}, stored=stored)
    rows = RuleFormSet(initial=[row._asdict() for row in shown.rows])
    may_see_students = request.user.has_perm("records.view_student")
    if listed := review.alterations.changed[:ALTERATIONS_LISTED] if review and may_see_students else []:
        log.record(request.user, "admin: check of degree rules", [one.student_id for one in listed])
    return _page(request, stored, form, rows, review=review, listed=listed)


def _page(
    request: HttpRequest, stored: RuleSet | None, form: VersionForm, rows: Any, status: int = 200, **more: Any
) -> HttpResponse:
    title = f"Degree rules of {stored.programme}" if stored else "New degree rules"
    context = {"title": title, "stored": stored, "form": form, "rows": rows, **more}
    return render(request, "admin/degrees/editor.html", _admin_context(request) | context, status=status)


def _admin_context(request: HttpRequest) -> dict[str, Any]:
    return admin.site.each_context(request) | {"opts": Rule._meta}
