"""An advisor's e-mail to students."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.mail import sending, wording
from recommendations.advising.casework.models import Mail, MailPreference, Template
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query, require_empty_body
from recommendations.api.serializers.mail import (
    DraftSerializer,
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
        """Change both. A blank address means the one in the advisor's record."""
        body = read_body(request, MailSettingsPutSerializer)
        sending.set_preference(self.viewer, body["address"], body["digest"])
        return Response(PreferenceSerializer(self._preference()).data)

    def _preference(self) -> dict[str, Any]:
        digest = MailPreference.objects.filter(advisor=self.viewer.advisor, digest=True).exists()
        return {"address": sending.address_of(self.viewer.advisor), "digest": digest, "can_send": sending.is_set_up()}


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
        """Add a template. `{name}`, `{advisor}`, `{term}` and `{institution}` are filled in."""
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
