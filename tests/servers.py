"""Real servers for tests: throwaway Postgres and Redis, and a whole `spanreview up`."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from reviewapp.runtime import broker, environment, folder, postgres
from reviewapp.runtime.supervisor import Supervisor, ending_with_parent

ROOT = Path(__file__).resolve().parent.parent
SPANREVIEW = (sys.executable, "-m", "reviewapp")
# These say where programs and downloads are. Any other setting of the user's must not reach a test.
_KEPT = ("SPANREVIEW_CACHE", "SPANREVIEW_CHROMIUM", "SPANREVIEW_CONDA_CHANNEL", "SPANREVIEW_SERVERS")


def is_users_setting(name):
    kept = name in _KEPT or name.startswith("SPANREVIEW_TEST_")
    return name.startswith(("SPANREVIEW_", "DATABASE_URL", "REDIS_URL")) and not kept


def environment_for(home, **settings):
    """The environment of a user who has set nothing but the data folder and `settings`."""
    env = {name: value for name, value in os.environ.items() if not is_users_setting(name)}
    env.pop("DJANGO_SETTINGS_MODULE", None)
    return env | {"SPANREVIEW_HOME": str(home)} | settings


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, timeout=120):
    """Give the first true result of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}."
        time.sleep(0.2)
    return result


def use_link(page, link):
    """Open a one-time link, and press its button."""
    page.goto(link)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in as").click()


def sign_in(client, link):
    """The same for an httpx client."""
    token = client.get(link).cookies["csrftoken"]
    client.post(link, data={"csrfmiddlewaretoken": token})


@contextmanager
def throwaway_servers(home):
    """Postgres and Redis in `home`. Gives their DATABASE_URL and REDIS_URL."""
    folder.create(home)
    try:
        with Supervisor(home) as supervisor:
            postgres.start(supervisor, durable=False)
            broker.start(supervisor)
            yield {
                "DATABASE_URL": environment.embedded_database_url(home),
                "REDIS_URL": environment.embedded_redis_url(home),
            }
    finally:
        shutil.rmtree(environment.sockets(home), ignore_errors=True)


class Stack:
    """A real `spanreview up`. `with Stack(folder, "--demo", env={...}) as stack:` gives one of your own."""

    def __init__(self, home, *arguments, env=None, program=SPANREVIEW):
        self.home = Path(home)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = environment_for(self.home, **(env or {}))
        self.arguments, self.program = arguments, program
        self.log_path = self.home.with_name(self.home.name + ".log")
        self.process = None
        self._token, self._api, self._users, self._sessions = None, None, {"admin"}, {}

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()
        if self._api:
            self._api.close()
            self._api = None

    @property
    def log(self):
        """All that the latest `up` and its children have printed."""
        return self.log_path.read_text(errors="replace")

    def start(self):
        command = [*self.program, "up", "--port", str(self.port), "--workers", "2", *self.arguments]
        self.log_path.unlink(missing_ok=True)  # Children of a killed `up` may still write to it.
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                env=self.env,
                cwd=ROOT,
                stdout=log,
                stderr=log,
                preexec_fn=ending_with_parent(signal.SIGTERM),
            )
        wait_for(lambda: self.process.poll() is not None or "is ready" in self.log, "`up`", timeout=600)
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            return self.process.wait(timeout=120)

    def command(self, *arguments, check=True, input=None):
        """Run `spanreview ARGUMENTS` on this data folder, and give the finished process."""
        command = [*self.program, *map(str, arguments)]
        result = subprocess.run(
            command, env=self.env, cwd=ROOT, input=input, capture_output=True, text=True, timeout=300
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    @property
    def token(self):
        self._token = self._token or self.command("token", "admin").stdout.strip()
        return self._token

    @property
    def api(self):
        self._api = self._api or self.client(self.token)
        return self._api

    def client(self, token):
        import httpx

        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False)

    def healthy(self):
        import httpx

        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", timeout=20, trust_env=False).status_code == 200
        return False

    def link(self, user="admin"):
        """A one-time link that signs `user` in. The user is made if new."""
        output = self.command("user", "reset" if user in self._users else "add", user).stdout
        self._users.add(user)
        if user == "admin" and self._token:  # The reset has ended it.
            self._token = None
            if self._api:
                self._api.headers["Authorization"] = f"Bearer {self.token}"
        return re.search(r"https?://\S+", output)[0]

    def page(self, browser, user="admin", **context_options):
        """A page in a new browser context, signed in as `user`. Close it with `page.context.close()`."""
        context = browser.new_context(
            base_url=self.url, storage_state=self._sessions.get(user), **context_options
        )
        page = context.new_page()
        # A test may have signed the remembered session out.
        if user not in self._sessions or context.request.get("/", max_redirects=0).status != 200:
            use_link(page, self.link(user))
            self._sessions[user] = {"cookies": context.cookies(), "origins": []}
        return page

    def processed(self, slug):
        """Wait until the project has documents, none pending and no answer moving, and give its counts."""

        def counts():
            running = self.api.get(f"/projects/{slug}/operations?state=running").raise_for_status().json()
            if any(operation["kind"] == "policy.reroute" for operation in running["results"]):
                return None
            found = self.api.get(f"/projects/{slug}").raise_for_status().json()["counts"]
            return found if found["documents"] and not found["pending"] else None

        return wait_for(counts, f"the documents of {slug}")


def spanreview(home, *arguments, **settings):
    """Run one command on a data folder, and give the finished process."""
    env = environment_for(home, **settings)
    command = [*SPANREVIEW, *map(str, arguments)]
    return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=300)


def refusal(result):
    """The message of a command that turned its input down cleanly."""
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr
