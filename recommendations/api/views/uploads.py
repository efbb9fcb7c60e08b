"""Record files from the registrar's scripts: send, read the preview, confirm."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.callers import Audience, Caller
from recommendations.api.inputs import read_body, read_query, require_empty_body
from recommendations.api.parsers import RecordFilesParser
from recommendations.api.serializers.uploads import (
    UploadDetailSerializer,
    UploadPreviewPostSerializer,
    UploadRowSerializer,
    UploadsPostSerializer,
    UploadsQuerySerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.records import mappings
from recommendations.records.files.words import Entry
from recommendations.records.importing.options import Options
from recommendations.records.uploads import flow
from recommendations.records.uploads.models import Upload


class Uploads(CallerView):
    audiences = {"GET": Audience.UPLOADER, "POST": Audience.UPLOADER}
    costs = {"POST": 100}
    parser_classes = [RecordFilesParser]

    @extend_schema(parameters=[UploadsQuerySerializer], responses=UploadRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """This token's uploads, the newest first."""
        query = read_query(request, UploadsQuerySerializer)
        uploads = _uploads_of(self.caller).defer("found")
        return self.paginated(UploadRowSerializer, uploads.filter(state=query["state"]) if query["state"] else uploads)

    @extend_schema(request=UploadsPostSerializer, responses={202: UploadDetailSerializer})
    def post(self, request: Request) -> Response:
        """Send a zip, a workbook or the files of a records folder. A worker previews them, and nothing is stored yet."""
        body = read_body(request, UploadsPostSerializer)
        upload = _afresh(flow.start(body.pop("files"), self.caller.signature, Options(**body)))
        return Response(UploadDetailSerializer(upload).data, status.HTTP_202_ACCEPTED)


class OneUpload(CallerView):
    audiences = {"GET": Audience.UPLOADER, "DELETE": Audience.UPLOADER}

    @extend_schema(responses=UploadDetailSerializer)
    def get(self, request: Request, upload_id: int) -> Response:
        """An upload with its preview or result. Ask again while `state` is `queued` or `running`."""
        upload = get_object_or_404(_uploads_of(self.caller), pk=upload_id)
        if report := upload.result:
            # The API gives the problems and notes, and not the rows and examples that the admin's preview shows.
            findings = str(report.findings)
            self._log_access(student_id for student_id in report.student_ids if student_id in findings)
        return Response(UploadDetailSerializer(upload).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, upload_id: int) -> Response:
        """Drop the files of an upload that is not imported, and stop any work on it."""
        upload = get_object_or_404(_uploads_of(self.caller), pk=upload_id)
        flow.discard(Upload.objects.filter(pk=upload.pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class UploadPreview(CallerView):
    audiences = {"POST": Audience.UPLOADER}
    costs = {"POST": 100}

    @extend_schema(request=UploadPreviewPostSerializer, responses={202: UploadDetailSerializer})
    def post(self, request: Request, upload_id: int) -> Response:
        """Check the files again, with these options. What the institution's own `words` mean is remembered."""
        upload = get_object_or_404(_uploads_of(self.caller), pk=upload_id)
        body = read_body(request, UploadPreviewPostSerializer)
        with transaction.atomic():
            mappings.remember([Entry(**word).checked() for word in body.pop("words") or []])
            flow.preview_again(upload, Options(**body))
        return Response(UploadDetailSerializer(_afresh(upload)).data, status.HTTP_202_ACCEPTED)


class UploadImport(CallerView):
    audiences = {"POST": Audience.UPLOADER}

    @extend_schema(request=None, responses={202: UploadDetailSerializer})
    def post(self, request: Request, upload_id: int) -> Response:
        """Import what the preview showed, whole or not at all."""
        upload = get_object_or_404(_uploads_of(self.caller), pk=upload_id)
        require_empty_body(request)
        flow.confirm(upload)
        return Response(UploadDetailSerializer(_afresh(upload)).data, status.HTTP_202_ACCEPTED)


def _uploads_of(caller: Caller) -> QuerySet[Upload]:
    """A preview quotes its files, so a token sees only those that it sent."""
    return Upload.objects.filter(uploaded_by=caller.signature)


def _afresh(upload: Upload) -> Upload:
    return Upload.objects.get(pk=upload.pk)
