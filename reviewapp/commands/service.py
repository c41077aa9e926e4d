"""`spanreview service`: one service by itself, on the servers of DATABASE_URL and REDIS_URL."""

import argparse
import os
import socket

from extraction.errors import InputError
from reviewapp.runtime import environment, folder, services, session


def configure(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(dest="service", metavar="SERVICE", required=True)
    web = choices.add_parser("web", help="the web server")
    web.add_argument("--host", default="127.0.0.1")
    web.add_argument("--port", type=services.port_number, default=8000)
    web.add_argument("--workers", type=services.process_count, help="processes (default: one a core, 2 to 4)")
    worker = choices.add_parser("worker", help="a Celery worker")
    worker.add_argument("--queue", choices=["work", "io"], help="default: both")
    worker.add_argument("--workers", type=services.process_count, help="processes, or threads for io")
    choices.add_parser("scheduler", help="the scheduler; run exactly one")
    migrate = choices.add_parser("migrate", help="back up, migrate, and make the user admin")
    migrate.add_argument("--demo", action="store_true", help="load a small project to try")
    choices.add_parser("ping-worker", help="exit 0 if a worker on this machine answers")
    choices.add_parser("ping-scheduler", help="exit 0 if the scheduler on this machine is at work")


def run(arguments: argparse.Namespace) -> int:
    if arguments.service == "ping-worker":
        return _ping_worker()
    if arguments.service == "ping-scheduler":
        return _ping_scheduler()
    session.require_keys()
    environment.signing_key()
    folder.check_format(environment.home())
    if arguments.service == "migrate":
        return _migrate(arguments.demo)
    for name in ("DATABASE_URL", "REDIS_URL"):
        if not environment.variable(name):
            raise InputError(
                f"A service needs {name}. To run everything on one machine, use `spanreview up`."
            )
    for read in (environment.database_url, environment.redis_url, environment.public_url):
        read()
    processes = services.default_processes()
    if arguments.service == "web":
        command = services.web(arguments.host, arguments.port, arguments.workers or max(2, processes))
    elif arguments.service == "worker":
        processes = arguments.workers or (services.IO_THREADS if arguments.queue == "io" else processes)
        command = services.worker(arguments.queue, processes)
    else:
        command = services.scheduler()
    os.execve(command[0], command, services.variables(processes))


def _migrate(demo: bool) -> int:
    with session.connected():
        from reviewapp import firstrun
        from reviewapp.runtime import schema

        with schema.held_still():
            schema.upgrade()
            link = firstrun.ensure_admin()
            if demo:
                page = firstrun.load_demo()
                link = firstrun.ensure_admin(next=page)
    if link:
        print(f"Sign in as admin with this one-time link: {environment.public_url()}{link}")
    elif demo:
        print(f"Review the demo: {environment.public_url()}{page}")
    return 0


def _ping_worker() -> int:
    from kombu.exceptions import OperationalError

    from reviewapp.celery import app

    try:
        replies = app.control.ping(pattern=f"*@{socket.gethostname()}", matcher="glob", timeout=5, limit=1)
    except OperationalError:
        replies = None
    folder.say("A worker on this machine answers." if replies else "No worker on this machine answers.")
    return 0 if replies else 1


def _ping_scheduler() -> int:
    from reviewapp.runtime.pulse import scheduler_is_alive

    alive = scheduler_is_alive()
    folder.say(
        "The scheduler on this machine is at work." if alive else "No scheduler works on this machine."
    )
    return 0 if alive else 1
