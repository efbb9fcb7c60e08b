from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommendations.advising.referrals.actions import MAX_REASON
from recommendations.records.moodle.models import Teaching


class ReferralForm(forms.Form):
    enrolment = forms.TypedChoiceField(label=_("Student"), coerce=int)
    reason = forms.CharField(
        label=_("What have you noticed?"),
        max_length=MAX_REASON,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text=_("The student's advisors see this with your name. The student can ask for a copy."),
    )

    def __init__(self, data: Any, enrolments: Sequence[Teaching]) -> None:
        super().__init__(data)
        classes = [list(rows) for _course, rows in groupby(enrolments, lambda row: row.activity.course_id)]
        groups = [(str(rows[0].activity.course), _labelled(rows)) for rows in classes]
        self.fields["enrolment"].choices = [("", _("Choose a student")), *groups]  # type: ignore[attr-defined]


def _labelled(rows: Sequence[Teaching]) -> list[tuple[int, str]]:
    """Namesakes are told apart by the number in the address of their Moodle profile."""
    namesakes = Counter(row.student_name for row in rows)
    return [
        (row.pk, row.student_name + (f" ({row.account_id})" if namesakes[row.student_name] > 1 else "")) for row in rows
    ]
