"""The wheel, used from outside the checkout. It borrows this environment's dependencies, so it needs no network."""

import os
import subprocess
import sys
import zipfile

import httpx
import pytest

from tests.support.installation import ROOT, Installation


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def test_the_wheel_serves_pages_static_files_and_translations(unpacked, tmp_path):
    with Installation(tmp_path, PYTHONPATH=str(unpacked)) as installed:
        installed.serve()
        assert "Courserec" in httpx.get(f"{installed.url}/admin/login/").text
        assert "Your session has ended" in httpx.get(f"{installed.url}/advice/").text
        german = httpx.get(f"{installed.url}/advice/", headers={"Accept-Language": "de"})
        assert "Ihre Sitzung ist beendet" in german.text
        assert "--accent" in httpx.get(f"{installed.url}/static/courserec/base.css").text
    assert not (unpacked / "tests").exists()


def test_the_wheel_has_the_command(unpacked, tmp_path):
    assert "courserec = courserec_site.cli:main" in next(unpacked.glob("*/entry_points.txt")).read_text()
    command = [sys.executable, "-c", "from courserec_site.cli import main; main()"]
    for arguments in ("generate_records records --students 100 --seed 1", "advise records --out out --method popular"):
        subprocess.run(
            [*command, *arguments.split()], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(unpacked)}, check=True
        )
    assert (tmp_path / "out/recommendations.csv").read_text().startswith("student_id,course_id,rank")
