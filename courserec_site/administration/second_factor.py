"""The step after the password: a code from an authenticator app, which is set up at the first sign-in."""

from base64 import b32encode

import django_otp
import segno
from django.contrib import admin
from django.contrib.auth import SESSION_KEY, logout
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django_otp.plugins.otp_totp.models import TOTPDevice

_NEW_DEVICE = "new_second_factor"


@never_cache
def ask(request: HttpRequest) -> HttpResponse:
    if "leave" in request.POST:
        logout(request)
    if not request.user.is_staff:
        return redirect("admin:login")
    with transaction.atomic():
        device = _device(request)
        if request.method == "POST" and device.verify_token(request.POST.get("code", "").replace(" ", "")):
            device.confirmed = True
            device.save()
            TOTPDevice.objects.filter(user=request.user, confirmed=False).delete()
            request.session.cycle_key()
            django_otp.login(request, device)
            target = request.GET.get("next", "")
            safe = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
            return redirect(target if safe else "admin:index")
    context = {**admin.site.each_context(request), "title": "Second factor", "refused": request.method == "POST"}
    if not device.confirmed:
        context |= {"qr": segno.make(device.config_url).svg_data_uri(scale=4, light="#fff")}
        context |= {"key": b32encode(device.bin_key).decode()}
    return render(request, "admin/second_factor.html", context)


@transaction.atomic
def reset(user: User) -> None:
    """Also signs the user out everywhere: a browser that stayed signed in would get a new key without the password."""
    TOTPDevice.objects.filter(user=user).delete()
    theirs = [session.pk for session in Session.objects.all() if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def _device(request: HttpRequest) -> TOTPDevice:
    """The user's device. A new one belongs to this session, so that no earlier visitor has seen its key."""
    devices = TOTPDevice.objects.select_for_update().filter(user=request.user)
    device = devices.filter(confirmed=True).first() or devices.filter(pk=request.session.get(_NEW_DEVICE)).first()
    if device is None:
        device = TOTPDevice.objects.create(user=request.user, name="Authenticator app", confirmed=False)
        request.session[_NEW_DEVICE] = device.pk
    return device
