from base64 import b32decode

import pytest
from django.core.management import call_command
from django.test import Client
from django_otp.oath import totp

from tests.support.staff import signed_in

pytestmark = pytest.mark.django_db


def give_password(client, password="password", username="admin", **headers):
    return client.post(
        "/admin/login/?next=/admin/auth/", {"username": username, "password": password}, follow=True, **headers
    )


def give_code(client, page, code):
    return client.post(page.redirect_chain[-1][0], {"code": f"{code:06}"})


def test_a_password_alone_opens_nothing(client, admin_user):
    page = give_password(client)
    assert "Scan this" in page.text
    assert client.get("/admin/auth/user/").status_code == 302
    right = totp(b32decode(page.context["key"]))
    assert "not accepted" in give_code(client, page, (right + 1) % 10**6).text
    assert client.get("/admin/auth/user/").status_code == 302


def test_the_first_sign_in_sets_up_the_second_factor_and_a_code_works_once(client, admin_user):
    page = give_password(client)
    code = totp(b32decode(page.context["key"]))
    assert give_code(client, page, code).url == "/admin/auth/"
    assert client.get("/admin/auth/user/").status_code == 200

    again = give_password(other := Client())
    assert page.context["key"] not in again.text
    assert "Scan this" not in again.text
    assert "not accepted" in give_code(other, again, code).text


def test_an_unconfirmed_key_is_shown_to_one_session_only(admin_user):
    assert give_password(Client()).context["key"] != give_password(Client()).context["key"]


def test_a_lost_second_factor_can_be_reset(admin_client, admin_user):
    call_command("reset_second_factor", "admin")
    assert admin_client.get("/admin/").status_code == 302
    assert "Scan this" in give_password(Client()).text


@pytest.mark.parametrize("by", ["command", "colleague"])
def test_after_a_reset_the_old_browser_needs_the_password_again(admin_client, admin_user, django_user_model, by):
    colleague = signed_in(django_user_model.objects.create_superuser("colleague"))
    if by == "command":
        call_command("reset_second_factor", "admin")
    else:
        colleague.post("/admin/auth/user/", {"action": "reset_second_factor", "_selected_action": admin_user.pk})
    for address in ("/admin/", "/admin/second-factor/"):
        assert 'type="password"' in admin_client.get(address, follow=True).text
    assert colleague.get("/admin/").status_code == 200


def test_wrong_passwords_lock_one_name_at_one_address(client, admin_user, django_user_model, settings):
    settings.PROXY_COUNT = 1
    django_user_model.objects.create_superuser("colleague", password="password")
    for attempt in range(5):
        give_password(client, "wrong", headers={"X-Forwarded-For": f"198.51.100.{attempt}, 192.0.2.1"})
    campus = {"headers": {"X-Forwarded-For": "192.0.2.1"}}
    assert give_password(client, **campus).status_code == 429
    assert "Scan this" in give_password(Client(), username="colleague", **campus).text
    assert "Scan this" in give_password(Client(), headers={"X-Forwarded-For": "192.0.2.2"}).text
