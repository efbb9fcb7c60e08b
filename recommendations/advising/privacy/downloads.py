"""A student's files as downloads, for pages, the API and the admin."""

from django.http import Http404, HttpResponse

from recommendations.advising.audit import log
from recommendations.advising.privacy import files, rights
from recommendations.records.models import Student


def as_download(content: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.json"'}
    return HttpResponse(content, content_type="application/json; charset=utf-8", headers=headers)


def own_data(actor: log.Actor, student: Student) -> HttpResponse:
    log.record(actor, "own data download", [student.pk])
    return as_download(files.own_file(student), "my-data")


def released_file(actor: log.Actor, student: Student) -> HttpResponse:
    if (released := rights.released_file(student)) is None:
        raise Http404
    log.record(actor, "full file download", [student.pk])
    return as_download(released.content, "my-full-file")
