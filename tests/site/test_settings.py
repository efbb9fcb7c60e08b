import pytest

from tests.support.installation import Installation

HTTPS = {"PUBLIC_URL": "https://courserec.example.edu"}


def test_the_deployment_check_is_clean(tmp_path):
    done = Installation(tmp_path, **HTTPS).manage("check", "--deploy", "--fail-level=WARNING")
    assert "no issues (0 silenced)" in done.stdout


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"PUBLIC_URL": "http://courserec.example.edu"}, "loopback only"),
        ({"PUBLIC_URL": "https://example.edu/courserec"}, "a scheme and a host"),
        ({**HTTPS, "SECRET_KEY": "secret"}, "SECRET_KEY is too easy"),
        ({"DATABASE_URL": "mysql://localhost/courserec"}, "DATABASE_URL must"),
        ({"PROXY_COUNT": "one"}, "PROXY_COUNT must be a whole number"),
    ],
)
def test_an_unsafe_setting_stops_the_start(tmp_path, variables, cause):
    done = Installation(tmp_path, **variables).manage("worker", check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_starting_loads_no_heavy_library(tmp_path):
    code = "import sys, courserec_site.urls; print({'pandas', 'scipy', 'sklearn', 'xgboost'} & set(sys.modules))"
    assert Installation(tmp_path).shell(code) == "set()"
