from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommendations.advising.casework.flags.actions import MAX_REASON
from recommendations.advising.casework.models import Flag
from recommendations.advising.casework.pages import Form, date_field, text_field, version_field


class RaiseForm(Form):
    reason = forms.CharField(label=_("Reason"), max_length=MAX_REASON, help_text=_("The student does not see it."))


class StateForm(Form):
    state = forms.ChoiceField(label=_("What has happened?"), choices=Flag.State, widget=forms.RadioSelect)
    outcome = forms.ChoiceField(label=_("Outcome"), choices=[("", "—"), *Flag.Outcome.choices], required=False)
    due_on = date_field(_("Back in the queue on"), help_text=_("In two weeks, unless you choose a day."))
    note = text_field(_("Private note"), rows=3, required=False)
    version = version_field()

    def __init__(self, *args: Any, flag: Flag, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial, self.auto_id = {"version": flag.version}, f"flag-{flag.pk}-%s"
