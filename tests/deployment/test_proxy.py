"""The example nginx configuration with TLS, in front of gunicorn, with a real worker behind."""

import re
import shutil
import ssl
import subprocess
from base64 import b32decode

import httpx
import pytest
from django_otp.oath import totp

from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.installation import ROOT, Installation
from tests.support.services import free_port, listens, until

pytestmark = pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
PASSWORD = "a long enough password"


def start_nginx(folder, port, upstream):
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=localhost"
    subprocess.run(["openssl", *certificate.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=folder, check=True)
    server = (ROOT / "deploy/nginx.conf").read_text().replace("listen 443", f"listen 127.0.0.1:{port}")
    server = server.replace("/etc/ssl/courserec", str(folder)).replace(":8000", f":{upstream}")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{{scratch}\n{server}}}"
    )
    return subprocess.Popen(["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"])


def submit(client, page, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    origin = {"Origin": str(client.base_url).rstrip("/")}
    return client.post(page.url, data={"csrfmiddlewaretoken": token, **fields}, headers=origin, follow_redirects=True)


def test_an_admin_signs_in_and_has_a_backtest_made_and_a_student_launches(tmp_path):
    url = f"https://localhost:{(port := free_port())}"
    with (
        Installation(tmp_path, PUBLIC_URL=url, DJANGO_SUPERUSER_PASSWORD=PASSWORD) as site,
        StandInMoodle(url) as moodle,
    ):
        site.manage("generate_records", "records", "--students=120", "--seed=4")
        site.manage("import_records", "records")
        site.manage("createsuperuser", "--no-input", "--username=root", "--email=root@example.edu")
        site.manage(*moodle.platform.registration())
        student = site.shell("print(Student.objects.exclude(moodle_user_id='').latest('pk').moodle_user_id)")
        site.start("worker")
        site.serve()
        nginx = start_nginx(tmp_path, port, site.port)
        try:
            until(lambda: listens(port), 20)
            trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
            staff, browser = (httpx.Client(base_url=url, verify=trust, timeout=60) for _ in range(2))

            page = submit(staff, staff.get("/admin/", follow_redirects=True), username="root", password=PASSWORD)
            key = re.search(r"[A-Z2-7]{32}", page.text)[0]
            home = submit(staff, page, code=f"{totp(b32decode(key)):06}")
            assert "Set-up:" in home.text
            assert "max-age" in home.headers["Strict-Transport-Security"]
            assert staff.get("/static/administration/admin.css").status_code == 200

            submit(staff, staff.get("/admin/backtests/backtest/add/"), terms="1")
            until(lambda: "Open the report" in staff.get("/admin/backtests/backtest/").text, 300)
            assert "popular" in staff.get("/admin/backtests/backtest/1/backtest.json").text

            moodle.platform.launch(browser, moodle.platform.claims(User(student)))
            assert browser.get("/api/v1/me/").json()["student_id"]
            assert browser.get("/advice/").status_code == 200
        finally:
            nginx.terminate()
            nginx.wait()
