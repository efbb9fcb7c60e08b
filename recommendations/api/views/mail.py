"""An advisor's e-mail to students."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.caseload.listing import Filters
from recommendations.advising.casework.mail import groups, sending, wording
from recommendations.advising.casework.models import Mail, Template
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query, require_empty_body
from recommendations.api.serializers.mail import (
    DraftSerializer,
    GroupMessagePostSerializer,
    GroupPreviewPostSerializer,
    GroupPreviewSerializer,
    GroupSentSerializer,
    MailDraftQuerySerializer,
    MailSettingsPutSerializer,
    MailTemplateSerializer,
    MailTemplatesPostSerializer,
    MessageSerializer,
    MessagesPostSerializer,
    PreferenceSerializer,
)
from recommendations.api.views.base import CallerView


class Messages(CallerView):
    audiences = {"GET": Audience.ADVISOR, "POST": Audience.ACTING_ADVISOR}

    @extend_schema(responses=MessageSerializer(many=True))
    def get(self, request: Request, student_id: str) -> Response:
        """The messages to a student, the newest first."""
        student = self.get_student(student_id)
        return self.paginated(MessageSerializer, student.mail.all())

    @extend_schema(request=MessagesPostSerializer, responses={202: MessageSerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Queue a message. With `mark_contacted`, the student's waiting flags become contacted once it is sent."""
        student = self.get_student(student_id)
        body = read_body(request, MessagesPostSerializer)
        message = sending.send(self.viewer, student.pk, body["subject"], body["body"], body["mark_contacted"])
        return Response(MessageSerializer(message).data, status.HTTP_202_ACCEPTED)


class GroupMessagePreview(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}
    costs = {"POST": 5}

    @extend_schema(request=GroupPreviewPostSerializer, responses=GroupPreviewSerializer)
    def post(self, request: Request) -> Response:
        """Who would get a message to all who match these filters of the caseload. Nothing is sent."""
        given = read_body(request, GroupPreviewPostSerializer)
        subject, body = given.pop("subject"), given.pop("body")
        found = groups.preview(self.viewer, Filters(**given), subject, body)
        preview = {
            "messages": len(found.messages),
            "first": next(iter(found.messages), None),
            "without_address": [student.pk for student in found.without_address],
            "sent_before": [student.pk for student in found.sent_before],
            "fingerprint": found.fingerprint,
        }
        return Response(GroupPreviewSerializer(preview).data)


class GroupMessages(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}
    costs = {"POST": 30}

    @extend_schema(request=GroupMessagePostSerializer, responses={202: GroupSentSerializer})
    def post(self, request: Request) -> Response:
        """Queue the messages that a preview showed. Nobody gets the same message twice."""
        given = read_body(request, GroupMessagePostSerializer)
        message = {name: given.pop(name) for name in ("subject", "body", "mark_contacted", "fingerprint")}
        sent = groups.send_to_group(self.viewer, Filters(**given), **message)
        return Response(GroupSentSerializer({"messages": len(sent)}).data, status.HTTP_202_ACCEPTED)


class MailDraft(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(parameters=[MailDraftQuerySerializer], responses=DraftSerializer)
    def get(self, request: Request, student_id: str) -> Response:
        """The template with this `key`, filled in for a student."""
        student = self.get_student(student_id)
        query = read_query(request, MailDraftQuerySerializer)
        if (template := wording.templates_for(self.viewer).get(query["key"])) is None:
            raise Http404
        subject, body = wording.draft(self.viewer, student, template)
        draft = {"subject": subject, "body": body, "obstacle": sending.obstacle(student)}
        return Response(DraftSerializer(draft).data)


class OneMessage(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=MessageSerializer)
    def get(self, request: Request, mail_id: int) -> Response:
        """A message, and whether it was sent."""
        mail = self.audited(sending.mail_or_404(self.viewer, mail_id))
        return Response(MessageSerializer(mail).data)


class SendAgain(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=None, responses=MessageSerializer)
    def post(self, request: Request, mail_id: int) -> Response:
        """Queue a failed message again."""
        mail = self.audited(sending.mail_or_404(self.viewer, mail_id))
        require_empty_body(request)
        sending.send_again(self.viewer, mail.pk)
        message = Mail.objects.get(pk=mail.pk)
        return Response(MessageSerializer(message).data)


class GiveUp(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=None, responses=MessageSerializer)
    def post(self, request: Request, mail_id: int) -> Response:
        """Take a failed message out of the queue."""
        mail = self.audited(sending.mail_or_404(self.viewer, mail_id))
        require_empty_body(request)
        sending.give_up(self.viewer, mail.pk)
        message = Mail.objects.get(pk=mail.pk)
        return Response(MessageSerializer(message).data)


class MailSettings(CallerView):
    audiences = {"GET": Audience.ADVISOR, "PUT": Audience.ACTING_ADVISOR}

    @extend_schema(responses=PreferenceSerializer)
    def get(self, request: Request) -> Response:
        """Where replies go, and whether the advisor gets the weekly digest."""
        return Response(PreferenceSerializer(self._preference()).data)

    @extend_schema(request=MailSettingsPutSerializer, responses=PreferenceSerializer)
    def put(self, request: Request) -> Response:
        """Change the settings. A blank address means the one in the advisor's record."""
        sending.set_preference(self.viewer, **read_body(request, MailSettingsPutSerializer))
        return Response(PreferenceSerializer(self._preference()).data)

    def _preference(self) -> dict[str, Any]:
        return vars(sending.preference_of(self.viewer)) | {"can_send": sending.is_set_up()}


class MailTemplates(CallerView):
    audiences = {"GET": Audience.ADVISOR, "POST": Audience.ACTING_ADVISOR}

    @extend_schema(responses=MailTemplateSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The advisor's own templates, the institution's, and those that are built in."""
        return self.paginated(
            MailTemplateSerializer,
            [_listed(template, key) for key, template in wording.templates_for(self.viewer).items()],
        )

    @extend_schema(request=MailTemplatesPostSerializer, responses={201: MailTemplateSerializer})
    def post(self, request: Request) -> Response:
        """Add a template. `{name}`, `{advisor}`, `{booking}`, `{term}` and `{institution}` are filled in."""
        body = read_body(request, MailTemplatesPostSerializer)
        mail_template = _listed(wording.save_template(self.viewer, body["name"], body["subject"], body["body"]))
        return Response(MailTemplateSerializer(mail_template).data, status.HTTP_201_CREATED)


class OneMailTemplate(CallerView):
    audiences = {"PUT": Audience.ACTING_ADVISOR, "DELETE": Audience.ACTING_ADVISOR}

    @extend_schema(request=MailTemplatesPostSerializer, responses=MailTemplateSerializer)
    def put(self, request: Request, template_id: int) -> Response:
        """Change one of the advisor's own templates."""
        template = get_object_or_404(Template, owner=self.viewer.advisor, pk=template_id)
        body = read_body(request, MailTemplatesPostSerializer)
        mail_template = _listed(
            wording.save_template(self.viewer, body["name"], body["subject"], body["body"], template.pk)
        )
        return Response(MailTemplateSerializer(mail_template).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, template_id: int) -> Response:
        """Delete one of the advisor's own templates."""
        template = get_object_or_404(Template, owner=self.viewer.advisor, pk=template_id)
        template.delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


def _listed(template: Template, key: str = "") -> dict[str, Any]:
    return vars(template) | {"key": key or template.pk, "own": template.owner_id is not None}
