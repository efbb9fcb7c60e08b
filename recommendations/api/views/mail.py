"""An advisor's e-mail to students."""

from datetime import datetime
from typing import Annotated, Any

from django.http import Http404

from recommendations.advising.casework.mail import sending, wording
from recommendations.advising.casework.models import Mail, MailPreference, Template
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.records.models import Student


class Message:
    id: int
    student_id: str
    advisor_name: str
    to: str
    subject: str
    body: str
    state: Mail.State
    error: str
    created_at: datetime
    finished_at: datetime | None


class Draft:
    subject: str
    body: str
    obstacle: Annotated[str, {"help_text": "Why nothing can be sent to this student. Blank if it can."}]


class Preference:
    address: str
    digest: bool
    can_send: bool


class MailTemplate:
    key: str
    own: Annotated[bool, {"help_text": "Only the advisor's own can be changed. Their `key` is their id."}]
    name: str
    subject: str
    body: str


class Messages(Endpoint):
    @operation(Audience.ADVISOR, Message, paged=True)
    def get(self, student: Student) -> Any:
        """The messages to a student, the newest first."""
        return self.page(student.mail.all())

    @operation(Audience.ACTING_ADVISOR, Message, status=202)
    def post(self, student: Student, subject: str, body: str, mark_contacted: bool = True) -> Any:
        """Queue a message. With `mark_contacted`, the student's waiting flags become contacted once it is sent."""
        return sending.send(self.viewer, student.pk, subject, body, mark_contacted)


class MailDraft(Endpoint):
    @operation(Audience.ADVISOR, Draft)
    def get(self, student: Student, key: str) -> Any:
        """The template with this `key`, filled in for a student."""
        if (template := wording.templates_for(self.viewer).get(key)) is None:
            raise Http404
        subject, body = wording.draft(self.viewer, student, template)
        return {"subject": subject, "body": body, "obstacle": sending.obstacle(student)}


class OneMessage(Endpoint):
    @operation(Audience.ADVISOR, Message)
    def get(self, mail: Mail) -> Any:
        """A message, and whether it was sent."""
        return mail


class SendAgain(Endpoint):
    @operation(Audience.ACTING_ADVISOR, Message)
    def post(self, mail: Mail) -> Any:
        """Queue a failed message again."""
        sending.send_again(self.viewer, mail.pk)
        return Mail.objects.get(pk=mail.pk)


class GiveUp(Endpoint):
    @operation(Audience.ACTING_ADVISOR, Message)
    def post(self, mail: Mail) -> Any:
        """Take a failed message out of the queue."""
        sending.give_up(self.viewer, mail.pk)
        return Mail.objects.get(pk=mail.pk)


class MailSettings(Endpoint):
    @operation(Audience.ADVISOR, Preference)
    def get(self) -> Any:
        """Where replies go, and whether the advisor gets the weekly digest."""
        return self._preference()

    @operation(Audience.ACTING_ADVISOR, Preference)
    def put(self, address: str, digest: bool) -> Any:
        """Change both. A blank address means the one in the advisor's record."""
        sending.set_preference(self.viewer, address, digest)
        return self._preference()

    def _preference(self) -> dict[str, Any]:
        digest = MailPreference.objects.filter(advisor=self.viewer.advisor, digest=True).exists()
        return {"address": sending.address_of(self.viewer.advisor), "digest": digest, "can_send": sending.is_set_up()}


class MailTemplates(Endpoint):
    @operation(Audience.ADVISOR, MailTemplate, paged=True)
    def get(self) -> Any:
        """The advisor's own templates, the institution's, and those that are built in."""
        return self.page([_listed(template, key) for key, template in wording.templates_for(self.viewer).items()])

    @operation(Audience.ACTING_ADVISOR, MailTemplate, status=201)
    def post(self, name: str, subject: str, body: str) -> Any:
        """Add a template. `{name}`, `{advisor}`, `{term}` and `{institution}` are filled in."""
        return _listed(wording.save_template(self.viewer, name, subject, body))


class OneMailTemplate(Endpoint):
    @operation(Audience.ACTING_ADVISOR, MailTemplate)
    def put(self, template: Template, name: str, subject: str, body: str) -> Any:
        """Change one of the advisor's own templates."""
        return _listed(wording.save_template(self.viewer, name, subject, body, template.pk))

    @operation(Audience.ACTING_ADVISOR)
    def delete(self, template: Template) -> None:
        """Delete one of the advisor's own templates."""
        template.delete()


def _listed(template: Template, key: str = "") -> dict[str, Any]:
    return vars(template) | {"key": key or template.pk, "own": template.owner_id is not None}
