import json

import pytest
from django.test import Client

from courserec_site.logs import JsonFormatter


@pytest.mark.django_db
def test_a_failed_request_is_logged_without_its_address_or_the_exception_text(admin_client, caplog, monkeypatch):
    grade = "4.5"

    def fail(*arguments):
        raise ValueError(f"Grade {grade}")

    monkeypatch.setattr("courserec_site.admin.UserAdmin.get_object", fail)
    admin_client.raise_request_exception = False
    assert admin_client.get("/admin/auth/user/Zoë-S1001/change/").status_code == 500
    assert Client().get("/nothing/S1001").status_code == 404

    failed, missing = (json.loads(JsonFormatter().format(record)) for record in caplog.records)
    assert failed["exception"] == "ValueError"
    assert failed["message"] == "Internal Server Error: /admin/auth/user/<path:object_id>/change/"
    assert missing["message"] == "Not Found: (no route)"
    assert "Grade" not in str(failed)
