from typing import Any

from django import forms

from recommendations.engine.errors import InputError
from recommendations.records.models import Institution
from recommendations.records.moodle import credentials
from recommendations.records.moodle.course_mapping import PERCENT_SCALE
from recommendations.records.moodle.grading import Grading


class SiteForm(forms.ModelForm):
    token = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown. Blank keeps the stored one. Clear the address to delete it.",
    )

    def clean_url(self) -> str:
        try:
            return self.cleaned_data["url"] and credentials.clean_url(self.cleaned_data["url"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_words(self) -> dict[str, Any]:
        words = self.cleaned_data["words"] or {}
        if not isinstance(words, dict):
            raise forms.ValidationError('Give each word with its meaning, such as {"Attended": "passed"}.')
        institution = Institution.objects.first()
        grading = Grading(institution.scale if institution else PERCENT_SCALE, words=words)
        for word, meaning in words.items():
            if (result := grading.of_word(word)) is None or result.status not in (
                "passed",
                "failed",
                "absent",
                "unknown",
            ):
                text = f"“{meaning}” is neither a grade on the scale nor one of passed, failed, absent and unknown."
                raise forms.ValidationError(text)
        return words

    def clean(self) -> None:
        super().clean()
        url, token = self.cleaned_data.get("url"), self.cleaned_data.get("token")
        if url and token:
            credentials.store(self.instance, url, token)
        elif url and url != self.instance.url:
            self.add_error("token", "Enter the token for this address. A stored one is never sent to another.")
        elif url == "" and token:
            self.add_error("url", "Enter the address that this token is for.")
        elif url == "":
            self.instance.sealed_token = ""
