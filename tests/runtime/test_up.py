import json
import re
import signal
import socket
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.servers import Stack, free_port, refusal, sign_in, spanreview, wait_for


def children(stack):
    return {row["name"]: row["pid"] for row in json.loads((stack.home / "children.json").read_text())}


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def test_only_the_web_server_has_a_port_and_the_keys_are_private(stack):
    ports = set()
    for process in psutil.Process(stack.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            ports |= {tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"}
    assert ports == {("127.0.0.1", stack.port)}
    for name in ("secret_key", "signing_key"):
        assert (stack.home / name).stat().st_mode & 0o777 == 0o600
        assert (stack.home / name).read_text().strip() not in stack.log


def test_a_second_up_on_the_same_folder_is_refused(stack):
    message = refusal(stack.command("up", "--port", free_port(), check=False))
    assert f"already running on {stack.home} (process {stack.process.pid})" in message
    assert stack.url in message
    assert stack.healthy()


def test_a_busy_port_is_named_before_anything_is_set_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is already in use" in refusal(
            spanreview(tmp_path, "up", "--port", port)
        )
    assert not (tmp_path / "postgres").exists()


def test_a_failed_download_says_what_to_do(tmp_path):
    settings = {
        "SPANREVIEW_SERVERS": "download",
        "SPANREVIEW_CACHE": str(tmp_path / "cache"),
        "SPANREVIEW_CONDA_CHANNEL": (tmp_path / "no-channel").as_uri(),
    }
    message = refusal(spanreview(tmp_path / "data", "up", "--port", free_port(), **settings))
    assert "Valkey could not be downloaded" in message
    assert "set REDIS_URL" in message


def test_an_unreachable_server_is_one_clear_message(tmp_path, servers):
    for name, url in {
        "REDIS_URL": f"unix://{tmp_path}/none.sock",
        "DATABASE_URL": servers["DATABASE_URL"] + "_missing",
    }.items():
        result = spanreview(tmp_path / "data", "up", "--port", free_port(), **servers | {name: url})
        assert f"Check {name}" in refusal(result)


@pytest.mark.parametrize("command", [["up"], ["token", "admin"]])
def test_a_folder_from_a_newer_version_is_refused(tmp_path, command):
    (tmp_path / "format").write_text("2\n")
    assert "newer Spanreview" in refusal(spanreview(tmp_path, *command))
    assert [path.name for path in tmp_path.iterdir()] == ["format"]


def test_a_command_before_the_first_start_points_to_up(tmp_path):
    assert "Run `spanreview up` first" in refusal(spanreview(tmp_path / "data", "token", "admin"))
    assert not (tmp_path / "data").exists()


def test_it_outlives_its_children_and_a_kill_and_leaves_nothing_behind(tmp_path):
    with Stack(tmp_path / "data", "--host", "0.0.0.0") as stack:
        link = re.search(r"one-time link: (\S+)", stack.log)[1]
        with httpx.Client(trust_env=False) as browser:
            sign_in(browser, link)
            assert "sessionid" in browser.cookies
        for name, status in {socket.gethostname(): 200, "stranger.example": 400}.items():
            assert (
                httpx.get(f"{stack.url}/healthz", headers={"Host": name}, trust_env=False).status_code
                == status
            )
        assert stack.api.post("/projects", json={"slug": "kept", "labels": ["DATE"]}).status_code == 201

        first = children(stack)
        assert len(first) == 6
        family = psutil.Process(stack.process.pid).children(recursive=True)
        for pid in first.values():
            psutil.Process(pid).kill()
        wait_for(lambda: len(set(children(stack).values()) - set(first.values())) == 6, "six new children")
        wait_for(stack.healthy, "health")
        stack.api.post("/projects/kept/imports", files={"file": ("a.txt", b"Due on 3 May 2027.")})
        assert stack.processed("kept")["spans"] == 1

        family += psutil.Process(stack.process.pid).children(recursive=True)
        stack.stop(signal.SIGKILL)
        stack.start()
        assert stack.api.get("/projects/kept").json()["counts"]["spans"] == 1

        family += psutil.Process(stack.process.pid).children(recursive=True)
        assert stack.stop(signal.SIGINT) == 0
        assert running(family) == []
        assert "Traceback" not in stack.log

        assert stack.command("token", "admin").stdout.strip()  # It starts Postgres for the while.
        assert not (stack.home / "postgres/postmaster.pid").exists()


def test_printed_links_sign_people_in_and_an_outsider_sees_no_project(stack, signed_in):
    stack.api.post("/projects", json={"slug": "links", "labels": ["DATE"]}).raise_for_status()
    for user, status in [("admin", 200), ("link-outsider", 404), ("admin", 200)]:
        assert signed_in(user).goto("/projects/links/").status == status
