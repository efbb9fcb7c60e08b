"""Turns a refusal into a plain page and a line in the launch log."""

import logging
import secrets

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lti import limits
from lti.causes import Cause, Refused
from lti.models import Refusal

logger = logging.getLogger(__name__)
_STATUS = {Cause.TOO_MANY: 429, Cause.TOO_LARGE: 413}


def refusal_page(request: HttpRequest, refused: Refused, step: str, issuer: str = "") -> HttpResponse:
    address, reference = limits.address_of(request), ""
    if limits.too_many_refusals(address):
        # A crowd whose browsers need the new window is still told so.
        refused = refused if refused.restart_url else Refused(Cause.TOO_MANY)
    else:
        reference = secrets.token_hex(4).upper()
        Refusal.objects.create(
            reference=reference,
            step=step,
            cause=refused.cause.name.lower(),
            message=_printable(refused.cause.value % refused.values, 500),
            detail=_printable(refused.detail, 500),
            issuer=_printable(issuer, 255),
            address=address,
        )
        logger.warning("Refused %s %s: %s", step, reference, refused.cause.name.lower())
    template = "lti/not_registered.html" if step == "registration" else "lti/refused.html"
    context = {"refused": refused, "reference": reference}
    response = render(request, template, context, status=_STATUS.get(refused.cause, 400))
    if refused.cause is Cause.TOO_MANY:
        response["Retry-After"] = limits.WINDOW.seconds
    return response


def _printable(text: str, length: int) -> str:
    return "".join(filter(str.isprintable, text[:length]))
