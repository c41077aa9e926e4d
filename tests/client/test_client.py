"""The client against a real server, and the manual's example as it is printed."""

import os
import re
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal
from http.client import parse_headers
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer
from typing import Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field
from spanreview_client import Client, GateError, RefusedError, SpanreviewError

from tests.pictures import typed_pdf

ROOT = Path(__file__).parents[2]


def address(stack):
    return str(stack.api.base_url), stack.api.headers["Authorization"].removeprefix("Bearer ")


def project_of(stack, slug, labels):
    stack.api.post(
        "/projects", json={"slug": slug, "labels": labels, "threshold": 0.9, "spot_check_rate": 0}
    ).raise_for_status()
    return Client(*address(stack)).project(slug)


def test_the_manuals_loop_runs_with_none_of_the_servers_code(stack, tmp_path):
    project_of(stack, "deals", ["MONEY"])
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/guides/pipeline.md").read_text(), re.DOTALL)[1]
    check = "\nimport sys; assert not {'django', 'extraction', 'reviewapp'} & sys.modules.keys()"
    url, token = address(stack)
    variables = {"SPANREVIEW_URL": url, "SPANREVIEW_TOKEN": token, "PYTHONPATH": str(ROOT / "client")}
    command = [sys.executable, "-c", example + check]
    ran = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "lease-7 ['1200 USD']\n"), ran.stderr
    assert "Importing" in ran.stderr


def test_results_and_changes_follow_a_decision_and_a_gate_judges_it(stack):
    project = project_of(stack, "loop", ["MONEY"])
    sent = [{"id": id, "text": "Pay $5.", "spans": [{"text": "$5", "label": "MONEY"}]} for id in "ab"]
    assert project.push(iter(sent), model="v1", progress=False)["imported"] == 2
    assert project.push(sent, model="v1", progress=False)["duplicates"] == 2
    assert list(project.results()) == []
    for action in ("accept", "reject"):
        item = stack.api.post("/projects/loop/queue/next").json()
        stack.api.post(f"/items/{item['id']}/decision", json={"action": action}).raise_for_status()
    assert [(d["id"], len(d["spans"])) for d in project.results()] == [("a", 1), ("b", 0)]
    first, *rest = project.changes()
    assert (first["type"], list(project.changes(first["data"]["cursor"]))) == ("span.accepted", rest)
    assert project.gate({"MONEY:exact.recall": 1}, model="v1")["exact"]["precision"] == 0.5
    with pytest.raises(GateError, match=r"exact\.f1 is 0\.6667, under the 0\.9"):
        project.gate(0.9)


def test_a_file_and_stated_values_fill_the_sheet(stack, tmp_path):
    project = project_of(stack, "rows", [{"name": "total", "value_type": "money", "field": "one"}])
    (tmp_path / "b.txt").write_text("Total: $7")
    project.push([{"id": "a", "text": "Tax $1. Total $5.", "output": '{"total": "$5"}'}], progress=False)
    project.push_files(tmp_path / "b.txt", progress=False)
    assert project.sheet(waiting=True) == [{"id": "a", "total": "5 USD"}, {"id": "b.txt", "total": "7 USD"}]
    assert project.sheet() == [{"id": "a", "total": None}, {"id": "b.txt", "total": None}]


def test_many_files_share_one_bar_and_one_error_that_names_each_refusal(stack, tmp_path, capsys):
    project = project_of(stack, "files", ["MONEY"])
    files = {"a.pdf": "%PDF-1.4 cut short", "b.txt": "Pay $7.", "c.jsonl": "{no"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(RefusedError) as refusal:
        project.push_files(*(tmp_path / name for name in files))
    assert {error["source"] for error in refusal.value.errors} == {"a.pdf", "c.jsonl"}
    assert stack.api.get("/projects/files/documents/b.txt").json()["spans"]
    shown = capsys.readouterr().err
    assert ("3/3" in shown, shown.count("\n")) == (True, 1)


def test_errors_carry_the_servers_words(stack):
    project = project_of(stack, "wrong", ["MONEY"])
    with pytest.raises(RefusedError, match="2: the project has no label FEE"):
        project.push(
            [{"text": "a"}, {"text": "$5", "spans": [{"text": "$5", "label": "FEE"}]}], progress=False
        )
    with pytest.raises(SpanreviewError, match="makes a token") as refusal:
        list(Client(address(stack)[0], "wrong").project("wrong").results())
    assert refusal.value.status == 401


def test_a_busy_server_and_a_cut_download_are_tried_again_and_nothing_comes_twice():
    body, answers = b'{"id": "a"}\n{"id": "b"}\n', []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            answers.append(self.path)
            self.send_response(503 if len(answers) == 1 else 200)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:12] if len(answers) == 2 else body)

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found = list(Client(f"http://127.0.0.1:{server.server_port}", "t").project("p").results())
        server.shutdown()
    assert (found, len(answers)) == ([{"id": "a"}, {"id": "b"}], 3)


def test_numpy_arrays_are_sent_as_lists_and_through_a_socks_proxy(monkeypatch):
    sent = []

    class Proxy(StreamRequestHandler):
        """It agrees to connect, and then answers as the server itself."""

        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            self.rfile.read(10)
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            self.rfile.readline()
            sent.append(self.rfile.read(int(parse_headers(self.rfile)["Content-Length"])))
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"id": 1}')

    meta = {
        "one": np.array([7]),
        "many": np.eye(2),
        "score": np.float32(0.5),
        "day": np.datetime64("2027-05-03", "ns"),
    }
    with TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{proxy.server_address[1]}"
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        with Client(f"http://{address}", "t", retries=0, timeout=10) as client:
            started = client.project("p").push([{"text": "a", "meta": meta}], wait=False)
        proxy.shutdown()
    assert started == {"id": 1}
    assert b'{"one": [7], "many": [[1.0, 0.0], [0.0, 1.0]], "score": 0.5, "day": "2027-05-03T00:00' in sent[0]


class Party(BaseModel):
    name: str
    role: Literal["tenant", "landlord"]


class Lease(BaseModel):
    law: str | None = Field(description="Whose law applies.")
    signed: date
    capped: bool
    rent: Decimal
    parties: list[Party]


def test_the_manuals_ten_lines_go_from_a_model_and_pdfs_to_corrected_objects(stack, tmp_path, monkeypatch):
    (tmp_path / "leases").mkdir()
    words = "On 3 May 2027, Acme Ltd rents an office, for 1,200.50 a month, under the laws of Ohio."
    (tmp_path / "leases" / "lease-7.pdf").write_bytes(typed_pdf(*words.split(", ")))
    acme = Party(name="Acme Ltd", role="tenant")
    read = Lease(law="Texas", signed=date(2027, 5, 3), capped=False, rent=Decimal("1200.50"), parties=[acme])

    def review(prompt):
        while (leased := stack.api.post("/projects/leases/queue/next")).status_code == 200:
            is_invented = leased.json()["cell"]["value"] == "Texas"
            verdict = {"action": "adjust", "value": "Ohio"} if is_invented else {"action": "accept"}
            stack.api.post(f"/items/{leased.json()['id']}/decision", json=verdict).raise_for_status()

    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/guides/records.md").read_text(), re.DOTALL)[1]
    url, token = address(stack)
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        names = {"Lease": Lease, "read_lease": lambda text: "Acme" in text and read, "input": review}
        names |= {"url": url, "token": token}
        exec(example, names)
        assert names["leases"] == {"lease-7.pdf": read.model_copy(update={"law": "Ohio"})}
    assert len(example.splitlines()) <= 10
    project = names["project"]
    project.approve("lease-7.pdf", read.model_copy(update={"capped": True}))
    project.set_schema(Lease.model_json_schema() | {"x-checks": ["rent < 1000"]})
    assert project.records() == {}
    with pytest.raises(SpanreviewError, match="another schema"):
        names["client"].create_project("leases", Lease)
