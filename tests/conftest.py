"""Real services for every test that asks for them. A test that asks for none starts nothing."""

import os

import pytest
from playwright.sync_api import sync_playwright

from barnraise.home import current_home
from barnraise.running.services import start_postgres, start_redis
from barnraise.running.supervisor import Supervisor
from tests.browsers import USER_AGENT, launch_chromium
from tests.factories import make_user
from tests.stack import Stack


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time of day, and every test process must arrive at the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def services():
    """The Postgres and Redis of the tests that run Django in this process."""
    home = current_home()
    home.create()
    with Supervisor(home.processes_file) as supervisor:
        start_redis(supervisor, home)
        start_postgres(supervisor, home, {"fsync": "off"})
        yield supervisor


@pytest.fixture(scope="session")
def django_db_modify_db_settings(services):
    """pytest-django asks for this before it makes the test database."""


@pytest.fixture(autouse=True)
def _own_storage_and_quick_passwords(request):
    if {"db", "transactional_db", "_django_db_helper"} & set(request.fixturenames):
        settings = request.getfixturevalue("settings")
        settings.MEDIA_ROOT = request.getfixturevalue("tmp_path_factory").mktemp("storage")
        settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def owner(db):
    return make_user()


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    # An endless loop would otherwise cost each test that has one half a minute.
    with Stack(tmp_path_factory.mktemp("stack") / "home", env={"BARNRAISE_RECORD_SECONDS": "4"}) as stack:
        yield stack


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, which Django takes for async code and in which
    # asyncio.run cannot start. So it ends with the module.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = launch_chromium(playwright)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(user_agent=USER_AGENT)
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
