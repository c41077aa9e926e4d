"""Label Studio: installed in its own environment, on our Postgres, with telemetry off and on loopback."""

import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.versus.measuring import Reviewer
from benchmarks.versus.ours import database, serve_like_ours
from reviewapp.runtime import environment
from tests.servers import Stack

VERSION = "1.23.2"
DATABASE = "labelstudio"
_OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}


class PeerReviewer(Reviewer):
    def take(self) -> Any:
        return self.call("GET", f"/api/projects/{self.project}/next/")

    def advance(self, item: Any) -> Any:
        answer = {"result": item["predictions"][0]["result"]}
        self.call("POST", f"/api/tasks/{item['id']}/annotations/", answer)
        return self.take()


@dataclass
class Peer:
    port: int
    pid: int
    tokens: list[str]  # The first is the owner's, and also the owner's password.
    api: httpx.Client

    def new_project(self, labels: Iterable[str] = ("MONEY",)) -> int:
        """With the labeling config of docs/guides/exporting.md."""
        tags = "".join(f'<Label value="{label}"/>' for label in labels)
        config = (
            f'<View><Labels name="label" toName="text">{tags}</Labels>'
            '<Text name="text" value="$text"/></View>'
        )
        made = self.api.post("/projects/", json={"title": "Benchmark", "label_config": config})
        return int(made.raise_for_status().json()["id"])

    def load(self, project: int, tasks: bytes) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        reply = self.api.post(f"/projects/{project}/import", content=tasks, headers=headers)
        counts: dict[str, Any] = reply.raise_for_status().json()
        if counts["prediction_count"]:  # Only then does its editor show them.
            self.api.patch(f"/projects/{project}/", json={"model_version": "spanreview"}).raise_for_status()
        return counts

    def export(self, project: int) -> httpx.Response:
        wanted = {"exportType": "JSON", "download_all_tasks": "true"}
        return self.api.get(f"/projects/{project}/export", params=wanted).raise_for_status()

    def reviewers(self, project: int, count: int) -> list[Reviewer]:
        return [PeerReviewer(self.port, f"Token {token}", str(project)) for token in self.tokens[1:][:count]]


def _install() -> Path:
    folder = environment.cache() / "benchmarks" / f"label-studio-{VERSION}"
    if not (folder / "installed").exists():
        print(f"Installing Label Studio {VERSION} (1 GB) in {folder}.", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        python = str(folder / "bin" / "python")
        tool = [uv, "pip", "install", "--python", python] if (uv := shutil.which("uv")) else None
        packages = ["--quiet", f"label-studio=={VERSION}", "gunicorn>=25.1"]
        subprocess.run([*(tool or [python, "-m", "pip", "install"]), *packages], check=True)
        (folder / "installed").touch()
    return folder


def _create_database(stack: Stack, folder: Path, env: dict[str, str]) -> None:
    """Its migrations take a minute, so their result is kept as a dump."""
    with database(stack) as connection:
        connection.execute(f"CREATE DATABASE {DATABASE}")
        dump = folder / f"migrated-{connection.info.server_version}.dump"
    server = psutil.Process(int((stack.home / "postgres" / "postmaster.pid").read_text().split()[0]))
    tools, url = Path(server.exe()).parent, environment.embedded_database_url(stack.home, DATABASE)
    if dump.exists():
        subprocess.run([tools / "pg_restore", "--single-transaction", "--dbname", url, dump], check=True)
        return
    print("Migrating Label Studio's database.", flush=True)
    manage = next(folder.glob("lib/*/site-packages/label_studio/manage.py"))
    subprocess.run([folder / "bin" / "python", manage, "migrate", "-v0"], env=env, check=True)
    subprocess.run([tools / "pg_dump", "-Fc", "--file", dump.with_suffix(".new"), url], check=True)
    dump.with_suffix(".new").replace(dump)


@contextmanager
def running_peer(stack: Stack, reviewers: int) -> Iterator[Peer]:
    folder, tokens = _install(), [secrets.token_hex(20) for _ in range(reviewers + 1)]
    env = _OFFLINE | {
        "PATH": os.environ["PATH"],
        "HOME": str(stack.home.parent),
        "PYTHONWARNINGS": "ignore",
        "SECRET_KEY": secrets.token_hex(32),
        "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
        "LOG_LEVEL": "CRITICAL",
        "LABEL_STUDIO_BASE_DATA_DIR": str(stack.home.with_name("peer")),
        "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
        "DJANGO_DB": "default",
        "POSTGRE_HOST": str(environment.sockets(stack.home) / "postgres"),
        "POSTGRE_USER": environment.DATABASE_USER,
        "POSTGRE_NAME": DATABASE,
        "PEER_TOKENS": " ".join(tokens),
    }
    _create_database(stack, folder, env)
    python, headers = str(folder / "bin" / "python"), {"Authorization": f"Token {tokens[0]}"}
    with serve_like_ours("benchmarks.versus.peer_site:application", env, python) as (port, pid):
        address = f"http://127.0.0.1:{port}/api"
        with httpx.Client(base_url=address, headers=headers, timeout=3600, trust_env=False) as api:
            yield Peer(port, pid, tokens, api)
