import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.installation import ROOT, Installation, scratch_database
from tests.support.services import Redis

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis_settings.load_profile("seeded")
# Small models gain nothing from threads, and test processes run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Playwright's synchronous API keeps an event loop running in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

MARKS = {"chromium": "browser", "redis_server": "stack", "postgresql_url": "postgresql"}


def pytest_configure(config):
    for fixture, mark in MARKS.items():
        config.addinivalue_line("markers", f"{mark}: uses the {fixture} fixture")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKS.keys() & set(item.fixturenames):
            item.add_marker(MARKS[fixture])


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")
    return found


@pytest.fixture(scope="session")
def shared():
    """The folder of real records and Moodle recordings, which are not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared, with the real records and Moodle recordings, is absent")
    return folder


@pytest.fixture(scope="session")
def postgresql_url():
    return need(os.environ.get("TEST_DATABASE_URL"), "PostgreSQL (TEST_DATABASE_URL)")


@contextmanager
def need_redis():
    need(shutil.which("redis-server"), "Redis")
    server = Redis()
    server.start()
    try:
        yield server
    finally:
        server.stop()


@pytest.fixture
def redis_server():
    with need_redis() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_database(postgresql_url, tmp_path_factory):
    with scratch_database(postgresql_url) as url:
        Installation(tmp_path_factory.mktemp("template"), DATABASE_URL=url).manage("migrate")
        yield url


@pytest.fixture
def installation(postgresql_url, migrated_database, redis_server, tmp_path):
    """An empty installation on PostgreSQL and Redis, with no process started yet."""
    with (
        scratch_database(postgresql_url, migrated_database) as url,
        Installation(tmp_path / "installation", DATABASE_URL=url, REDIS_URL=redis_server.url) as installation,
    ):
        yield installation


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def chromium(playwright):
    path = need(
        shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome"), "Chromium"
    )
    browser = playwright.chromium.launch(
        executable_path=path, args=["--disable-background-networking", "--disable-quic"]
    )
    yield browser
    browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens a page in a browser context of its own. A script error or a breach of the security policy fails the test."""
    faults = []
    with ExitStack() as contexts:

        def open_page(**options):
            page = contexts.enter_context(chromium.new_context(**options)).new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            return page

        yield open_page
    assert not faults


@pytest.fixture
def page_as(live_server, new_page):
    """Opens a page on the live server with a launch session: `page_as(student_id="S1")`, `page_as(advisor=…)`."""
    from tests.support.people import session_cookie

    def open_page(student_id=None, advisor=None, locale="en", **options):
        name, value = session_cookie(student_id, advisor, locale)
        page = new_page(base_url=live_server.url, **options)
        page.context.add_cookies([{"name": name, "value": value, "url": live_server.url}])
        return page

    return open_page


@pytest.fixture
def admin_client(admin_user):
    from tests.support.staff import signed_in

    return signed_in(admin_user)


@pytest.fixture
def admin_page(live_server, new_page, admin_client, settings):
    """A page on the live server, signed in to the admin."""
    page, name = new_page(base_url=live_server.url), settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": admin_client.cookies[name].value, "url": live_server.url}])
    return page
