"""Strikes erased people's ids, names and addresses out of what is written about others."""

import json
import re
from collections.abc import Collection
from typing import Any

from django.apps import apps
from django.db.models import Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from recommendations.advising.casework.models import SavedView

MARK = "[erased]"
# Where someone else's row may mention the person, in text or in JSON.
FREE_TEXT = {
    "admin.LogEntry": ["object_repr", "change_message"],
    "api.Token": ["name"],
    "casework.Decision": ["reason"],
    "casework.Flag": ["reason"],
    "casework.FlagEvent": ["details"],
    "casework.Mail": ["subject", "body", "error"],
    "casework.Note": ["text"],
    "casework.NoteVersion": ["text"],
    "casework.Template": ["name", "subject", "body"],
    "guidance.AdvisorChoice": ["reason"],
    "guidance.Feedback": ["comment"],
    "guidance.Question": ["text", "answer"],
    "moodle.LastRead": ["notes"],
    "moodle.Sync": ["error", "problems", "notes"],
    "plans.Plan": ["name"],
    "plans.Review": ["plan_name", "comment"],
    "privacy.FileRequest": ["content"],
    "records.Waiver": ["reason"],
    "runs.Run": ["error"],
    "runs.Step": ["error"],
    "uploads.Upload": ["names", "error"],
}
_WORDS_AT_ONCE = 100


def strike_out(mentions: Collection[str]) -> None:
    ordered = sorted(mentions, key=len, reverse=True)
    for start in range(0, len(ordered), _WORDS_AT_ONCE):
        words = ordered[start : start + _WORDS_AT_ONCE]
        pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, words))})(?![^\W_])", re.IGNORECASE)
        for label, columns in FREE_TEXT.items():
            table = apps.get_model(label)
            for column in columns:
                longest = table._meta.get_field(column).max_length
                for pk, value in _candidates(table, column, words):
                    if (struck := _struck(value, pattern)) != value:
                        table._base_manager.filter(pk=pk).update(**{column: struck[:longest] if longest else struck})
        # A saved search for the person has no use without them.
        for column in ("name", "filters"):
            views = [pk for pk, value in _candidates(SavedView, column, words) if _struck(value, pattern) != value]
            SavedView.objects.filter(pk__in=views).delete()


def _candidates(table: type[Model], column: str, words: list[str]) -> QuerySet[Any, Any]:
    # SQLite keeps JSON with escapes, and ignores the case of ASCII letters alone.
    cased = {form for word in words for form in (word, word.upper(), word.lower())}
    forms = {form.lower() if form.isascii() else form for word in cased for form in (word, json.dumps(word)[1:-1])}
    mentioned = Q(*(("as_text__icontains", form) for form in forms), _connector=Q.OR)
    return table._base_manager.alias(as_text=Cast(column, TextField())).filter(mentioned).values_list("pk", column)


def _struck(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {key: _struck(each, pattern) for key, each in value.items()}
    if isinstance(value, list):
        return [_struck(each, pattern) for each in value]
    return pattern.sub(MARK, value) if isinstance(value, str) else value
