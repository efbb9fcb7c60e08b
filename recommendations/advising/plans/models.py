"""Plans are people's work: only their student changes or deletes one.

Courses and terms are held by name. A plan names terms that no file does yet, and outlives a course of the catalogue.
"""

from itertools import chain, count
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Advisor, Student

MAX_PLANS, MAX_COURSES = 10, 150
MAX_NAME, MAX_COMMENT = 60, 2000


class Plan(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft", _("Not sent to your advisor")
        SENT = "sent", _("Waiting for review")
        APPROVED = "approved", _("Approved")
        RETURNED = "returned", _("Changes requested")
        EDITED = "edited", _("Edited since approval")

    student = models.ForeignKey(Student, models.PROTECT, related_name="plans")
    name = models.CharField(max_length=MAX_NAME)
    # The one that progress, accepted sets and planned seats refer to.
    is_main = models.BooleanField(default=False)
    # Counts changes of content. Whoever replaces or judges the whole plan says which version they saw.
    version = models.PositiveIntegerField(default=1)
    max_credits = models.FloatField("most credits in a term", null=True, blank=True)
    # The further passes of courses that are repeated for credit, each as a course id and a term.
    repeats = models.JSONField(default=list, blank=True)
    terms_off = models.JSONField(default=list, blank=True)
    # The problems that came from the student's own edits, with their sizes. Any other comes from the records.
    known_problems = models.JSONField(default=dict, blank=True)
    sent_at = models.DateTimeField("waiting for review since", null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-is_main", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["student", "name"], name="one_plan_of_a_name"),
            models.UniqueConstraint(fields=["student"], condition=models.Q(is_main=True), name="one_main_plan"),
        ]
        indexes = [models.Index(fields=["sent_at"], condition=models.Q(sent_at__isnull=False), name="sent_plans")]

    def __str__(self) -> str:
        return self.name

    def move_to(self, student_id: str) -> None:
        """Give the plan and its reviews to another student, as when it was made under a wrong link. Needs a transaction."""
        left_behind = (
            Plan.objects.filter(student=self.student_id).exclude(pk=self.pk).order_by("-is_main", "pk").first()
        )
        taken = {name.casefold() for name in Plan.objects.filter(student=student_id).values_list("name", flat=True)}
        names = chain([self.name], (f"{self.name[: MAX_NAME - 5]} ({number})" for number in count(2)))
        self.name = next(name for name in names if name.casefold() not in taken)
        self.student_id, self.is_main = student_id, not taken
        self.save()
        self.reviews.update(student=student_id)
        if left_behind:
            Plan.objects.filter(pk=left_behind.pk).update(is_main=True)

    def content(self) -> dict[str, Any]:
        """What an advisor approves."""
        courses = {entry.course_id: entry.term for entry in self.courses.all()}
        content = {"format": 1, "courses": courses, "terms_off": sorted(self.terms_off)}
        return content | {"repeats": sorted(self.repeats)} if self.repeats else content

    @property
    def last_review(self) -> "Review | None":
        return next(iter(self.reviews.all()), None)

    @property
    def status(self) -> Status:
        if self.sent_at:
            return self.Status.SENT
        if (review := self.last_review) is None:
            return self.Status.DRAFT
        if not review.approved:
            return self.Status.RETURNED
        return self.Status.APPROVED if review.content == self.content() else self.Status.EDITED


class PlannedCourse(models.Model):
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="courses", db_index=False)
    course_id = models.CharField(max_length=ID_LENGTH)
    term = models.CharField(max_length=NAME_LENGTH)
    pinned = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "course_id"], name="one_planned_course")]
        indexes = [models.Index(fields=["term", "course_id"], name="planned_term_course")]

    def __str__(self) -> str:
        return f"{self.course_id} in {self.term}"


class Review(models.Model):
    """An advisor's verdict on a plan. It is the advisor's work, so it stays when the student deletes the plan."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="plan_reviews")
    plan = models.ForeignKey(Plan, models.SET_NULL, null=True, blank=True, related_name="reviews")
    plan_name = models.CharField(max_length=MAX_NAME, blank=True)
    advisor = models.ForeignKey(Advisor, models.SET_NULL, null=True, related_name="+")
    advisor_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    approved = models.BooleanField()
    comment = models.TextField(blank=True)
    # `Plan.content()` as the advisor saw it.
    content = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Review {self.pk}"
