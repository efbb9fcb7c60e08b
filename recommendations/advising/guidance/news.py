"""What advisors have done for a student that the student has not taken note of yet."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.guidance.models import LastSeen
from recommendations.advising.guidance.shapes import StaffDecision
from recommendations.records.models import Student

# Nothing older than this is news, even to a student who has never been told of it.
NEWS_FOR = timedelta(days=90)


class News(NamedTuple):
    at: datetime
    title: str
    by: str
    text: str
    url: str = ""


def news_for(student: Student, decisions: list[StaffDecision]) -> list[News]:
    """Answers, reviews of plans, and those of `decisions` that are new. The newest is first."""
    read_at = LastSeen.objects.filter(student=student).values_list("news_read_at", flat=True).first()
    since = timezone.now() - NEWS_FOR
    since = max(since, read_at or since)
    news = [
        News(
            question.answered_at,
            _("Your advisor has answered your question."),
            question.answered_by,
            question.answer,
            reverse("guidance:advisor"),
        )
        for question in student.questions.filter(answered_at__gt=since)
        if question.answered_at
    ]
    for review in student.plan_reviews.filter(created_at__gt=since).exclude(plan=None):
        title = (
            _("Your advisor has approved “%(name)s”.")
            if review.approved
            else _("Your advisor asks for changes to “%(name)s”.")
        )
        url = reverse("plans:plan", args=[review.plan_id])
        news.append(
            News(review.created_at, title % {"name": review.plan_name}, review.advisor_name, review.comment, url)
        )
    news += [News(d.at, f"{d.course.title}: {d.text}", d.by, d.reason) for d in decisions if d.at > since]
    return sorted(news, reverse=True)


def mark_read(student: Student, up_to: datetime) -> None:
    """`up_to` is the time of the newest item that was shown, so that one which has arrived since stays news."""
    LastSeen.objects.update_or_create({"news_read_at": min(up_to, timezone.now())}, student=student)
