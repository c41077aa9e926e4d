"""Fixtures for every test. Nothing starts until a test asks for it, and the user's data is never touched.

`db`, `django_db`  A throwaway Postgres and Redis, at which the settings and Celery point. No worker runs.
`servers`          The same two servers, without Django's test database. Gives their two variables.
`stack`            One real `spanreview up` for the whole run, so give your project a slug of its own:
                     .url  .home  .env  .log  .token (admin's)  .api (an httpx client on /api/v1)
                     .command("token", "admin").stdout   .client(token)   .processed(slug) -> counts
                     .link(user)   .page(browser, user)   .stop()   .start()
                   A test that stops or breaks things makes its own: `with Stack(tmp_path / "data") as s`.
`browser`          Playwright's Chromium: SPANREVIEW_CHROMIUM, else one on the PATH, else a download.
`signed_in`        `signed_in()` or `signed_in("reviewer-a", viewport=...)` gives a page on `stack` with
                   that user (made if new) signed in, and closes it after the test. `page.goto("/")` works.
"""

import atexit
import os
import random
import secrets
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.clusters import create_database, put_migrated_cluster
from tests.servers import Stack, is_users_setting, throwaway_servers

HOME = Path(tempfile.mkdtemp(prefix="spanreview-test-")).resolve()


def _isolate():
    """Point the settings at a data folder of this run's own, before anything reads them."""
    import django
    from django.conf import empty, settings

    owner = os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(HOME, ignore_errors=True))
    for name in list(filter(is_users_setting, os.environ)):
        del os.environ[name]
    os.environ.update(
        SPANREVIEW_HOME=str(HOME),
        SPANREVIEW_SECRET_KEY=secrets.token_hex(32),
        SPANREVIEW_SIGNING_KEY=secrets.token_hex(32),
        DJANGO_SETTINGS_MODULE="reviewapp.settings",
        # Playwright keeps an event loop in this thread, which Django would take for asynchronous code.
        DJANGO_ALLOW_ASYNC_UNSAFE="1",
    )
    # Where pytest-django is told the settings' name, it imports them before this file.
    sys.modules.pop("reviewapp.settings", None)
    settings._wrapped = empty
    if find_spec("reviewapp.settings"):
        django.setup()
    # A parallel worker that inherited the name would set Django up early, on this process's folder.
    del os.environ["DJANGO_SETTINGS_MODULE"]


_isolate()
pytest_plugins = ["tests.cast", "tests.tiers"]


@pytest.fixture(autouse=True)
def _same_draws():
    """Spot checks and samples are drawn at random."""
    random.seed(0)


@pytest.fixture(scope="session")
def servers(pytestconfig, tmp_path_factory, django_db_blocker):
    cache = getattr(pytestconfig, "cache", None)  # `-p no:cacheprovider` takes it away.
    with django_db_blocker.unblock():
        put_migrated_cluster(HOME, cache.mkdir("postgres") if cache else tmp_path_factory.mktemp("postgres"))
    with throwaway_servers(HOME) as urls:
        yield urls


@pytest.fixture(scope="session")
def django_db_setup(servers, django_test_environment, django_db_blocker):
    """The settings already name the sockets in `HOME`. Copying a database is quicker than migrating one."""
    from django.db import connection

    with django_db_blocker.unblock():
        create_database("test_spanreview")
    connection.settings_dict["NAME"] = "test_spanreview"


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack") / "data") as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)

    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("SPANREVIEW_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        if firefox := os.environ.get("SPANREVIEW_FIREFOX"):
            with playwright.firefox.launch(channel="moz-firefox", executable_path=firefox) as other:
                yield other
            return
        if not path and not Path(playwright.chromium.executable_path).exists():
            status = subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode
            assert not status, "Chromium could not be downloaded. Install it, or set SPANREVIEW_CHROMIUM."
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def signed_in(stack, browser):
    pages = []

    def open_page(user="admin", **context_options):
        pages.append(stack.page(browser, user, **context_options))
        return pages[-1]

    yield open_page
    for page in pages:
        page.context.close()
