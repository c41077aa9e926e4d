"""The parts that give both products the same work. A ratio is the peer's figure over ours."""

import io
import json
from argparse import Namespace
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.site import as_lines, await_import, invoices, new_project, reviewer_tokens
from benchmarks.versus import browsing, ours
from benchmarks.versus.measuring import Latency, Reviewer, family, growth, report, review, seconds
from benchmarks.versus.peer import DATABASE, Peer, running_peer
from extraction import formats
from extraction.spans import Document
from reviewapp.runtime import environment
from tests.servers import Stack

CLIENTS = 8
TURNS = 3
SHAPES = {1: "1 span a document", 5: "5 spans a document"}


class OneRequest(Reviewer):
    def advance(self, item: Any) -> Any:
        body = {"action": "accept", "next": True}
        return self.call("POST", f"/api/v1/items/{item['id']}/decision", body)["next"]


WAYS = {"one request": OneRequest, "two requests": Reviewer}


class Contest:
    def __init__(self, stack: Stack, sizes: Namespace, cleanup: ExitStack) -> None:
        self.stack, self.sizes = stack, sizes
        self.peer: Peer = cleanup.enter_context(running_peer(stack, CLIENTS))
        self.loaded: dict[int, tuple[str, int]] = {}

    @cached_property
    def tokens(self) -> list[str]:
        return reviewer_tokens(self.stack, CLIENTS)

    def projects(self, spans: int) -> tuple[str, int]:
        """Our project and the peer's with the same documents, imported under the clock on first use."""
        if spans not in self.loaded:
            self.loaded[spans] = self.load(f"spans-{spans}", spans)
        return self.loaded[spans]

    def load(self, slug: str, spans: int) -> tuple[str, int]:
        lines = as_lines(invoices(self.sizes.documents, spans))
        tasks = b"".join(formats.write(_read(lines, "documents.jsonl"), "labelstudio"))
        new_project(self.stack.api, slug, len(self.tokens))
        project = self.peer.new_project()
        mine = seconds(ours.load, self.stack, slug, lines)
        self.settle()
        theirs = seconds(self.peer.load, project, tasks)
        held = self.peer.api.get(f"/projects/{project}/").json()["total_predictions_number"]
        waiting = self.stack.processed(slug)["open_items"]
        _require(held * spans == waiting == self.sizes.documents * spans, "An import lost predictions.")
        what = f"import {self.sizes.documents:,} documents, {SHAPES[spans]}"
        report(f"{what}: ours {mine:.2f} s, peer {theirs:.2f} s, ratio {theirs / mine:.1f}")
        self.settle()
        return slug, project

    def settle(self) -> None:
        """So that neither product is timed against the other's upkeep, or with stale statistics."""
        ours.await_idle(self.stack)
        ours.await_indexed(self.stack)
        for name in (environment.DATABASE_NAME, DATABASE):
            with ours.database(self.stack, name) as connection:
                connection.execute("VACUUM ANALYZE")

    def imports(self) -> None:
        for spans in SHAPES:
            self.projects(spans)
        for turn in range(1, TURNS):
            self.load(f"again-{turn}", 5)

    def export(self) -> None:
        """We export only accepted spans, so ours come from a project that accepts them all."""
        project, count = self.projects(5)[1], self.sizes.documents
        new_project(self.stack.api, "accepted", threshold=0, spot_check_rate=0)
        ours.load(self.stack, "accepted", as_lines(invoices(count)))
        self.settle()
        replies = []
        with growth(family(self.peer.pid)) as risen:
            theirs = seconds(lambda: replies.append(self.peer.export(project)))
        _require(len(replies[0].json()) == count, "The peer's export lost documents.")
        report(f"export, peer: {theirs:.2f} s, {len(replies[0].content):,} bytes, memory +{risen():.0f} MB")
        for format in ("jsonl", "labelstudio"):
            address = f"/projects/accepted/exports/records?format={format}"
            with growth(ours.web_processes(self.stack)) as risen:
                mine = seconds(lambda at: replies.append(self.stack.api.get(at)), address)
            content = replies[-1].raise_for_status().content
            _require(content.count(b'"MONEY"') == 5 * count, "Our export lost spans.")
            figures = f"{mine:.2f} s, {len(content):,} bytes, memory +{risen():.0f} MB"
            report(f"export, ours as {format}: {figures}, ratio {theirs / mine:.1f}")

    def decisions(self) -> None:
        with ours.database(self.stack) as connection:
            connection.execute("CREATE DATABASE bare")
        env = self.stack.env | {"DATABASE_URL": environment.embedded_database_url(self.stack.home, "bare")}
        with ours.serve_like_ours("benchmarks.versus.bare:application", env) as (port, _):
            for spans, clients in ((1, 1), (1, CLIENTS), (5, 1), (5, CLIENTS)):
                (slug, project), what = self.projects(spans), f"decide and fetch, {SHAPES[spans]}, {clients}"
                teams: dict[str, list[Reviewer]] = {"peer": self.peer.reviewers(project, clients)}
                for how, kind in WAYS.items():
                    teams[how] = [kind(self.stack.port, f"Bearer {t}", slug) for t in self.tokens[:clients]]
                    if spans == 1:
                        teams[f"bare, {how}"] = [kind(port, f"reviewer-{n}", "bare") for n in range(clients)]
                took = self.in_turns(teams)
                report(f"{what} at once, peer: {took['peer']}")
                for how in WAYS:
                    report(f"  ours in {how}: {took[how]}; ratio {took['peer'].over(took[how])}")
                    if floor := took.get(f"bare, {how}"):
                        report(f"  bare in {how}: {floor}; ours over it {took[how].over(floor)}")

    def in_turns(self, teams: dict[str, list[Reviewer]]) -> dict[str, Latency]:
        """A machine's speed drifts, so each team's decisions are spread over the same stretch of time."""
        times: dict[str, list[float]] = {name: [] for name in teams}
        for _ in range(TURNS):
            for name, team in teams.items():
                decisions = self.sizes.peer_decisions if name == "peer" else self.sizes.decisions
                times[name] += _share(team, decisions // TURNS).milliseconds
        return {name: Latency(found) for name, found in times.items()}

    def browser(self) -> None:
        with browsing.chromium() as browser:
            for spans, shape in SHAPES.items():
                slug, project = self.projects(spans)
                with browsing.our_page(browser, self.stack, slug) as page:
                    small, mine = page.open(), page.paints(self.sizes.presses)
                with browsing.peer_page(browser, self.peer, project) as page:
                    large, theirs = page.open(), page.paints(self.sizes.presses)
                report(f"key to paint, {shape}: ours {mine}, peer {theirs}; ratio {theirs.over(mine)}")
        for how, little, much in zip(("as sent", "gzipped"), small, large, strict=True):
            report(f"JavaScript, {how}: ours {little:,} bytes, peer {much:,}, ratio {much / little:.0f}")

    def offsets(self) -> None:
        """Our export loads into the peer, shows on the right characters, and reads back unchanged."""
        lines = Path(__file__).with_name("offsets.jsonl").read_bytes()
        cases, labels = _read(lines, "offsets.jsonl"), ["DATE", "DOSAGE", "MONEY"]
        for kind, export in (("annotations", "eval"), ("predictions", "records")):
            api, options = self.stack.api, dict.fromkeys(("truth", "complete"), kind == "annotations")
            new_project(api, kind, labels=labels, threshold=0, spot_check_rate=0)
            upload = api.post(f"/projects/{kind}/imports", files={"file": ("a.jsonl", lines)}, data=options)
            await_import(api, upload.raise_for_status().json()["id"])
            if kind == "predictions":
                while (item := api.post(f"/projects/{kind}/queue/next")).status_code == 200:
                    api.post(f"/items/{item.json()['id']}/decision", json={"action": "accept"})
            tasks = api.get(f"/projects/{kind}/exports/{export}?format=labelstudio").content
            project = self.peer.new_project(labels)
            loaded = self.peer.load(project, tasks)[f"{kind[:-1]}_count"]
            _require(loaded == len(cases), f"The peer took {loaded} of {len(cases)} {kind}.")
            if kind == "predictions":
                self.submit_each(project, json.loads(tasks))
            back = _read(self.peer.export(project).content, "export.json", truth=True)
            _require(_places(back) == _places(cases), f"The {kind} came back changed.")
            report(f"Label Studio export: {len(cases)} documents loaded as {kind} and came back unchanged")

    def submit_each(self, project: int, tasks: list[Any]) -> None:
        with browsing.chromium() as browser, browsing.peer_page(browser, self.peer, project) as editor:
            editor.open()
            for task in tasks:
                quote = task["predictions"][0]["result"][0]["value"]["text"]
                marked = "".join(editor.page.locator(".htx-highlight").all_text_contents())
                _require("".join(marked.split()) == "".join(quote.split()), f"{quote!r} shows as {marked!r}.")
                if task is not tasks[-1]:
                    editor.accept()
            editor.page.wait_for_timeout(1000)
            with editor.page.expect_response(lambda reply: reply.status == 201):
                editor.page.keyboard.press(editor.key)


def _share(team: list[Reviewer], decisions: int) -> Latency:
    return review(team, lambda count: count < max(decisions // len(team), 2))


def _read(content: bytes, name: str, truth: bool = False) -> list[Document]:
    entries = formats.read(io.BytesIO(content), name, formats.ReadOptions(truth=truth))
    return [entry for entry in entries if isinstance(entry, Document)]


def _places(documents: list[Document]) -> dict[Any, Any]:
    return {d.id: (d.text, [(s.start, s.end, s.label) for s in d.spans or ()]) for d in documents}


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise RuntimeError(otherwise)
