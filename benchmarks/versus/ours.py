"""A running Spanreview, seen as the benchmarks need it."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import psutil
import psycopg

from benchmarks.site import await_import, start_import
from benchmarks.versus.measuring import family
from reviewapp.runtime import environment, services, web
from reviewapp.runtime.supervisor import ending_with_parent
from tests.servers import ROOT, Stack, free_port, wait_for


def database(stack: Stack, name: str = environment.DATABASE_NAME) -> psycopg.Connection[Any]:
    return psycopg.connect(environment.embedded_database_url(stack.home, name), autocommit=True)


def load(stack: Stack, slug: str, lines: bytes) -> int:
    """Import, and wait until every document can be reviewed. Gives the import's id."""
    state = await_import(stack.api, start_import(stack.api, slug, lines))
    if state["state"] != "done" or state["imported"] != lines.count(b"\n"):
        raise RuntimeError(f"The import did not take every document: {state}")
    return int(state["id"])


def web_processes(stack: Stack) -> list[psutil.Process]:
    return [process for process in family(stack.process.pid) if "reviewapp.wsgi" in process.cmdline()]


def await_idle(stack: Stack) -> None:
    with database(stack) as connection:
        busy = "SELECT FROM runs_job WHERE state <> 'failed'"
        wait_for(lambda: not connection.execute(busy).rowcount, "the workers to finish", 600)


def await_indexed(stack: Stack) -> None:
    with database(stack) as connection:
        waiting = "SELECT FROM documents_searchentry WHERE trigrams IS NULL LIMIT 1"
        wait_for(lambda: not connection.execute(waiting).rowcount, "the search index", 600)


@contextmanager
def serve_like_ours(
    application: str, env: dict[str, str], python: str = sys.executable
) -> Iterator[tuple[int, int]]:
    """Another site, on loopback, under the web server and the settings of `up`. Gives its port and pid."""
    port = free_port()
    options = {
        "bind": f"127.0.0.1:{port}",
        "workers": max(2, services.default_processes()),
        "threads": web.threads,
        "worker-class": web.worker_class,
        "keep-alive": web.keepalive,
        "graceful-timeout": web.graceful_timeout,
        "timeout": 3600,
        "log-level": "warning",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [python, "-P", "-m", "gunicorn", "--preload", "--no-control-socket", *flags, application]
    env, ending = env | {"PYTHONPATH": str(ROOT)}, ending_with_parent(signal.SIGTERM)
    server = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, preexec_fn=ending)

    def answers() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"{application} did not start.")
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", timeout=60, trust_env=False).is_success
        return False

    try:
        wait_for(answers, application, 1800)
        yield port, server.pid
    finally:
        server.terminate()
        server.wait()
