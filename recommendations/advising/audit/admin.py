from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest

from courserec_common.model_admins import PermanentAdmin
from recommendations.advising.audit import log
from recommendations.advising.audit.models import Entry
from recommendations.records.pseudonyms import pseudonym


class NamedChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        names = log.actor_names(self.result_list)
        for entry in self.result_list:
            entry.actor_name = names[entry.pk]


@admin.register(Entry)
class EntryAdmin(PermanentAdmin):
    list_display = ["at", "who", "role", "action", "student_count"]
    fields = ["at", "who", "role", "action", "student_count"]
    list_display_links = None
    list_filter = ["role", "at"]
    search_fields = ["students"]
    search_help_text = "An exact student id shows who saw that student. “by:” and a Moodle user id shows what they saw."
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return super().get_queryset(request).defer("students")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NamedChangeList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Entry], search_term: str
    ) -> tuple[QuerySet[Entry], bool]:
        term = search_term.strip()
        if term.startswith("by:"):
            return queryset.filter(actor_hash=pseudonym(term.removeprefix("by:").strip(), "moodle_user_id")), False
        return (queryset & log.entries_about(term) if term else queryset), False

    def who(self, entry: Entry) -> str:
        return vars(entry).get("actor_name") or log.actor_names([entry])[entry.pk]
