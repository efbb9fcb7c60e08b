from urllib.parse import parse_qsl, urlsplit

import httpx

from recommendations.demo.moodle.server import StandInMoodle
from tests.support.installation import Installation
from tests.support.launches import ADA

PUBLIC_URL = "https://courserec.example.edu"


def test_an_https_installation_launches_from_requests_that_its_proxy_passes_on_as_http(tmp_path):
    with Installation(tmp_path, PUBLIC_URL=PUBLIC_URL) as installation, StandInMoodle(PUBLIC_URL) as moodle:
        installation.manage(*moodle.platform.registration())
        installation.serve()

        def passed_on(method, path, cookie="", **options):
            headers = {"Host": "courserec.example.edu", "Cookie": cookie}
            return httpx.request(
                method, installation.url + path, headers=headers, trust_env=False, timeout=60, **options
            )

        login = passed_on("POST", "/lti/login/", data=moodle.platform.begin(moodle.platform.claims(ADA)))
        query = dict(parse_qsl(urlsplit(login.headers["Location"]).query))
        assert query["redirect_uri"] == f"{PUBLIC_URL}/lti/launch/"
        (state,) = login.headers.get_list("Set-Cookie")
        launch = passed_on("POST", "/lti/launch/", state.split(";")[0], data=moodle.platform.authenticate(query))
        (visit,) = [line for line in launch.headers.get_list("Set-Cookie") if "visit" in line]
        for line in (state, visit):
            assert line.startswith("__Host-")
            assert {"HttpOnly", "Path=/", "SameSite=None", "Partitioned", "Secure"} <= set(line.split("; "))
        assert "could not find your record" in passed_on("GET", "/", visit.split(";")[0]).text
        assert "opens from Moodle" in passed_on("GET", "/", visit.split(";")[0].removeprefix("__Host-")).text
