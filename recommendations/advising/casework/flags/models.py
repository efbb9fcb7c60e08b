from datetime import date

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommendations.advising.casework.flags.reasons import sentence
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Advisor, Student
from recommendations.runs.published import risk_is_hidden


class FlagQuerySet(models.QuerySet["Flag"]):
    def shown(self) -> "FlagQuerySet":
        """Without the model's flags where risk is turned off. Whatever shows or counts flags starts here."""
        return self.exclude(Q(kind=Flag.Kind.RISK) & risk_is_hidden())

    def visible_to(self, viewer: Viewer) -> "FlagQuerySet":
        return self.shown().filter(student__in=advised_by(viewer))

    def live(self) -> "FlagQuerySet":
        """Those whose cause stands, and that nobody has closed."""
        return self.filter(active=True, state__in=Flag.UNCLOSED)

    def waiting(self, today: date) -> "FlagQuerySet":
        """Those that belong in today's queue."""
        return self.live().filter(Q(state=Flag.State.OPEN) | Q(due_on__lte=today))


class Flag(models.Model):
    """A reason to talk to a student. Its identity is the student, the kind and the subject."""

    class Kind(models.TextChoices):
        RISK = "risk", _("Risk of leaving")
        LAST_ATTEMPT = "last_attempt", _("Last attempt")
        DEADLINE = "deadline", _("Deadline")
        PROBATION = "probation", _("Probation")
        BEHIND = "behind", _("Behind the study plan")
        NOT_REGISTERED = "not_registered", _("Not registered")
        INACTIVE = "inactive", _("Inactive in Moodle")
        LOW_TOTAL = "low_total", _("Below the pass mark")
        MANUAL = "manual", _("Raised by an advisor")
        REFERRAL = "referral", _("Referred by a teacher")

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        CONTACTED = "contacted", _("Contacted")
        SNOOZED = "snoozed", _("Snoozed")
        RESOLVED = "resolved", _("Resolved")
        DISMISSED = "dismissed", _("Dismissed")

    class Outcome(models.TextChoices):
        SUPPORTED = "supported", _("Talked, and agreed next steps")
        PLAN_CHANGED = "plan_changed", _("Study plan changed")
        REFERRED = "referred", _("Referred to another service")
        LEAVING = "leaving", _("Leaving or taking a break")
        NO_REPLY = "no_reply", _("Could not be reached")
        NOT_NEEDED = "not_needed", _("No help needed")
        WRONG_DATA = "wrong_data", _("The data is wrong")

    class News(models.TextChoices):
        NEW = "new", _("New")
        WORSENED = "worsened", _("Worsened")
        RETURNED = "returned", _("Returned")

    # A person raises these. The others are raised from the data, and lapse with their cause.
    RAISED_BY_HAND = (Kind.MANUAL, Kind.REFERRAL)
    UNCLOSED = (State.OPEN, State.CONTACTED, State.SNOOZED)
    # These outcomes show that the student was reached, even where nobody noted the contact.
    AFTER_CONTACT = (Outcome.SUPPORTED, Outcome.PLAN_CHANGED, Outcome.REFERRED)

    student = models.ForeignKey(Student, models.PROTECT, related_name="flags", db_index=False)
    kind = models.CharField(max_length=15, choices=Kind)
    # What tells a student's flags of one kind apart: the course, or a hash of the requirement or of the typed reason.
    subject = models.CharField(max_length=ID_LENGTH, blank=True)
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    # {"code": …, "values": {…}}, which `reasons.py` words in the reader's language.
    reason = models.JSONField()
    # Its place in the queue, on the scale of `urgency.py`.
    urgency = models.FloatField(default=0)
    # How bad it is, in the kind's own unit, and what occasion it is about, such as a term.
    severity = models.FloatField(default=0)
    occasion = models.CharField(max_length=NAME_LENGTH, blank=True)
    # The severity and occasion when the flag was raised or last acted on. New evidence is measured against them.
    known_severity = models.FloatField(default=0)
    known_occasion = models.CharField(max_length=NAME_LENGTH, blank=True)
    # False while the cause is gone, or the student is.
    active = models.BooleanField(default=True)
    news = models.CharField(max_length=10, choices=News, blank=True, default=News.NEW)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    outcome = models.CharField(max_length=15, choices=Outcome, blank=True)
    owner = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="flags")
    # When a contacted or snoozed flag comes back to the queue.
    due_on = models.DateField(null=True, blank=True)
    raised_at = models.DateTimeField(default=timezone.now)
    # The first contact since `raised_at`.
    contacted_at = models.DateTimeField(null=True, blank=True)
    # Counts changes of state, so that one advisor does not undo another's unseen.
    version = models.PositiveIntegerField(default=1)

    objects = FlagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "kind", "subject"], name="one_flag")]

    def __str__(self) -> str:
        return f"Flag {self.pk}"

    @property
    def is_live(self) -> bool:
        return self.active and self.state in self.UNCLOSED

    @property
    def sentence(self) -> str:
        return sentence(self.reason)

    @property
    def title(self) -> str:
        """The kind, with what tells the flag from the student's others of that kind."""
        values = self.reason["values"]
        about = values.get("course") or values.get("requirement") or values.get("text")
        return f"{self.get_kind_display()}: {about}" if about else self.get_kind_display()

    def get_kind_display(self) -> str:  # type: ignore[no-redef]
        """Django's own translates every kind for each call, which a list of a hundred flags would wait for."""
        return str(self.Kind(self.kind).label)

    def mark_evidence_seen(self) -> None:
        self.known_severity, self.known_occasion = self.severity, self.occasion

    def reopen(self) -> None:
        """A closed flag starts afresh, so that the time to the next contact is measured from now."""
        if self.state not in self.UNCLOSED:
            self.raised_at, self.contacted_at = timezone.now(), None
        self.state, self.outcome, self.due_on = self.State.OPEN, "", None


class FlagEvent(models.Model):
    """A line of a flag's history. Without an `actor_name` it came from the data."""

    class Action(models.TextChoices):
        RAISED = "raised", _("Flag raised")
        WORSENED = "worsened", _("Flag worsened")
        LAPSED = "lapsed", _("The cause has gone")
        RETURNED = "returned", _("Flag returned")
        ASSIGNED = "assigned", _("New owner")
        OPEN = "open", _("Flag reopened")
        CONTACTED = "contacted", _("Student contacted")
        SNOOZED = "snoozed", _("Flag snoozed")
        RESOLVED = "resolved", _("Flag resolved")
        DISMISSED = "dismissed", _("Flag dismissed")

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="events")
    action = models.CharField(max_length=10, choices=Action)
    actor_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    # Any of "reason", "outcome", "due_on", "owner", and "mail": the number of the message that caused the event.
    details = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_action_display()

    @property
    def detail(self) -> str:
        """In the reader's language."""
        details = self.details
        if "reason" in details:
            return sentence(details["reason"])
        if "outcome" in details:
            return str(Flag.Outcome(details["outcome"]).label)
        if "due_on" in details:
            return gettext("Back in the queue on %(day)s.") % {
                "day": date_format(date.fromisoformat(details["due_on"]))
            }
        return (details["owner"] or gettext("Nobody")) if "owner" in details else ""


class FlagEpisodeQuerySet(models.QuerySet["FlagEpisode"]):
    def counted(self) -> "FlagEpisodeQuerySet":
        """Those that reports may count: not of students who opted out of training, nor of risk that is turned off."""
        hidden = Q(flag__kind=Flag.Kind.RISK) & risk_is_hidden("flag__student")
        # Few opt out, so listing them is cheaper than a join with every student.
        return self.exclude(hidden).exclude(flag__student__in=Student.objects.filter(no_training=True).values("pk"))


class FlagEpisode(models.Model):
    """One spell of a flag: from when it was raised or reopened until it was closed, or until the term changed.

    The flag itself shows only its present state. Its episodes keep what happened each time.
    """

    flag = models.ForeignKey(Flag, models.CASCADE, related_name="episodes")
    # The term that was being advised.
    term = models.CharField(max_length=ID_LENGTH, blank=True)
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    # The student's published risk for that term, before anyone had reached them.
    risk = models.FloatField(null=True)
    # A flag that stays open into the next term starts an episode with the same `raised_at`.
    raised_at = models.DateTimeField()
    contacted_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=15, choices=Flag.Outcome, blank=True)
    # Whether the student has a record after `term`, or graduated. None until the records can tell.
    came_back = models.BooleanField(null=True)

    objects = FlagEpisodeQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Episode {self.pk}"


class RiskPointQuerySet(models.QuerySet["RiskPoint"]):
    def shown(self) -> "RiskPointQuerySet":
        return self.exclude(risk_is_hidden())


class RiskPoint(models.Model):
    """A student's published risk, each time that it moved. It outlasts the runs, which are pruned."""

    student = models.ForeignKey(Student, models.CASCADE, related_name="risk_points", db_index=False)
    day = models.DateField()
    term = models.CharField(max_length=ID_LENGTH)
    programme = models.CharField(max_length=NAME_LENGTH, blank=True)
    percent = models.PositiveSmallIntegerField()

    objects = RiskPointQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "day", "term"], name="one_risk_point")]

    def __str__(self) -> str:
        return f"Risk on {self.day}"
