"""The command line of each service. `up` and a deployment run the same ones."""

import argparse
import os
import sys
from pathlib import Path

IO_THREADS = 8
_CELERY = ("celery", "--quiet", "--app", "reviewapp.celery")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_processes() -> int:
    return min(cores(), 4)


def python(module: str, *arguments: str) -> list[str]:
    # -P: a file such as celery.py in the user's working folder must not stand in for a library.
    return [sys.executable, "-P", "-m", module, *arguments]


def variables(workers: int = 1) -> dict[str, str]:
    """The environment of a service, on a machine whose cores `workers` processes share."""
    threads = str(max(1, cores() // workers))
    env = {
        "SPANREVIEW_NER_THREADS": threads,
        "OMP_NUM_THREADS": threads,
        "OPENBLAS_NUM_THREADS": threads,
        "MALLOC_ARENA_MAX": "2",  # By default each thread keeps a heap of its own.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",  # macOS aborts forked workers otherwise.
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser",
        # Celery's command line reads these as options, before reviewapp/celery.py can drop them.
        **{name: value for name, value in os.environ.items() if not name.startswith("CELERY_")},
        "DJANGO_SETTINGS_MODULE": "reviewapp.settings",
        "PYTHONUNBUFFERED": "1",
    }
    root = Path(__file__).resolve().parents[2]
    if (root / "manage.py").exists():  # A checkout runs its own code, whichever copy is installed.
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(root), env.get("PYTHONPATH")]))
    return env


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def web(host: str, port: int, processes: int) -> list[str]:
    options = ["--bind", address(host, port), "--workers", str(processes)]
    return python("gunicorn", "--config", "python:reviewapp.runtime.web", *options, "reviewapp.wsgi")


def worker(queue: str | None, concurrency: int) -> list[str]:
    """A worker for `work` (processes, for the CPU), for `io` (threads, for waiting), or for both."""
    return python(
        *_CELERY,
        "worker",
        f"--queues={queue or 'work,io'}",
        f"--pool={'threads' if queue == 'io' else 'prefork'}",
        f"--concurrency={concurrency}",
        f"--hostname={queue or 'all'}-{os.getpid()}@%h",
        "--include=reviewapp.runtime.prefork",
        "--prefetch-multiplier=1",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
    )


def scheduler() -> list[str]:
    return python(*_CELERY, "beat", "--scheduler=reviewapp.runtime.pulse:PulsingScheduler")


def port_number(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"a port is a number from 1 to 65535, not {text!r}")
    return int(text)


def process_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 128:
        raise argparse.ArgumentTypeError(f"give a number from 1 to 128, not {text!r}")
    return int(text)
