from django.db import models
from django.utils.translation import gettext as _

from recommendations.advising.casework.mail.placeholders import check_placeholders
from recommendations.jobs.models import Job
from recommendations.records.models import NAME_LENGTH, Advisor, Student

SUBJECT_LENGTH = 200
LINK_LENGTH = 500


class Mail(Job):
    """One message, and its log. Without a student it is an advisor's digest."""

    work = "recommendations.advising.casework.mail.delivery.deliver"
    queue = "short"
    max_attempts = 5

    student = models.ForeignKey(Student, models.PROTECT, null=True, blank=True, related_name="mail")
    advisor = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="mail")
    advisor_name = models.CharField(max_length=NAME_LENGTH)
    to = models.CharField(max_length=NAME_LENGTH)
    reply_to = models.CharField(max_length=NAME_LENGTH, blank=True)
    subject = models.CharField(max_length=SUBJECT_LENGTH)
    body = models.TextField()
    marks_contacted = models.BooleanField(default=False)
    # Set just before the server is given the message. A later attempt that finds it set does not send.
    handed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name_plural = "mail"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Mail {self.pk}"

    @property
    def may_have_arrived(self) -> bool:
        """The server was taking the message when the attempt broke off."""
        return self.state in (self.State.FAILED, self.State.CANCELLED) and self.handed_at is not None

    @property
    def status(self) -> str:
        if self.state in self.ACTIVE:
            return _("E-mail waiting to be sent")
        if self.may_have_arrived:
            return _("E-mail may have been sent")
        return _("E-mail sent") if self.state == self.State.DONE else _("E-mail not sent")


class MoodleMessage(Job):
    """The copy of a message that is sent to the student in Moodle."""

    work = "recommendations.advising.casework.mail.moodle_delivery.deliver"
    queue = "short"

    mail = models.OneToOneField(Mail, models.CASCADE, related_name="moodle_message")
    # Set just before Moodle is given the message. A later attempt that finds it set does not send.
    handed_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Moodle message {self.pk}"


class MoodleMessaging(models.Model):
    """The one row with the second token, which may write. While it has none, nothing is sent to Moodle."""

    # Encrypted together with the address that it was entered for.
    sealed_token = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "messages in Moodle"

    def __str__(self) -> str:
        return "Messages in Moodle"


class Template(models.Model):
    owner = models.ForeignKey(
        Advisor, models.CASCADE, null=True, blank=True, related_name="templates", help_text="Blank: for all advisors."
    )
    name = models.CharField(max_length=60)
    subject = models.CharField(max_length=SUBJECT_LENGTH)
    body = models.TextField(help_text="{name}, {advisor}, {booking}, {term} and {institution} are filled in.")

    class Meta:
        verbose_name = "mail template"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        check_placeholders(self.subject + "\n" + self.body)


class MailPreference(models.Model):
    advisor = models.OneToOneField(Advisor, models.CASCADE, primary_key=True, related_name="mail_preference")
    # For replies and the digest. Blank: the one in the advisor's record.
    address = models.EmailField(blank=True)
    # Where students book a meeting. It fills {booking}, and shows under "My advisor".
    booking_url = models.URLField(max_length=LINK_LENGTH, blank=True)
    digest = models.BooleanField(default=False)
    digest_sent_on = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Mail preference of {self.advisor}"
