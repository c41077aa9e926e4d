"""Decisions, lists and the dashboard at 10,000 spans against 1,000,000: `python -m benchmarks.scale`.

Each size has a Spanreview and a Postgres of its own, and they are asked in turn. 1,000 spans are really
imported and some really decided; SQL then copies their rows. The copied audit events would not verify.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.site import as_lines, invoices, new_project, reviewer_tokens
from benchmarks.versus import ours
from benchmarks.versus.measuring import Latency, Reviewer, growth, report, review, seconds
from tests.servers import Stack, sign_in

SEED = {"reviewed": 80, "waiting": 120}  # Documents of five spans. The older ones have been reviewed.
NEEDLE = {
    "id": "needle",
    "text": "Pay $7,654,321 now.",
    "spans": [{"start": 4, "end": 14, "label": "MONEY", "confidence": 0.5}],
}
# Each table that grows with the spans, and the column by which others point at it.
TABLES = {
    "review_prediction": "prediction_id",
    "audit_event": "sequence",
    "review_answer": "answer_id",
    "review_item": "item_id",
    "review_decision": "decision_id",
    "documents_document": "document_id",
    "documents_submission": "submission_id",
    "runs_pass": "pass_id",
    "audit_access": "access_id",
}
PAGES = {
    "home": "",
    "review page": "review/",
    "queue": "queue/",
    "queue, filtered": "queue/?label=MONEY&max=0.5",
    "queue, a label that nothing has": "queue/?label=DATE",
    "queue, a search that nothing meets": "queue/?q=nowhere",
    "queue, a search that one meets": "queue/?q=7,654,321",
    "queue, a word of every document and no span": "queue/?q=customer",
    "documents": "documents/",
    "documents, a search that nothing meets": "documents/?q=nowhere",
    "documents, a search that one meets": "documents/?q=needle",
    "documents, a search that all meet": "documents/?q=customer",
    "spans, a search that one meets": "documents/spans/?q=7,654,321",
    "documents, a late page": "documents/?after={document}",
    "spans": "documents/spans/",
    "spans, by status": "documents/spans/?status=needs_review",
    "team": "queue/team/",
    "document": "documents/{document}/",
    "imports": "imports/",
    "exports": "exports/",
    "audit trail": "audit/",
    "audit trail, one person": "audit/?person=reviewer-0",
    "access log": "audit/access/",
    "span evidence": "audit/spans/1/",
    "dashboard": "quality/",
    "statement": "quality/statement/",
    **{
        f"API {name}": f"/projects/scale/{name}"
        for name in ("documents", "spans", "items", "decisions", "quality")
    },
}
_COLUMNS = "SELECT column_name FROM information_schema.columns WHERE table_name = %s"


class Site:
    def __init__(self, stack: Stack, spans: int) -> None:
        self.stack, self.tokens = stack, reviewer_tokens(stack, 8)
        new_project(stack.api, "scale", len(self.tokens), labels=["MONEY", "DATE"], threshold=0.75)
        for name, documents in SEED.items():
            floors = self.last_keys()
            ours.load(stack, "scale", as_lines(invoices(documents, prefix=name)))
            if name == "reviewed":
                self.decide_all()
            self.multiply(floors, spans // (5 * sum(SEED.values())))
        ours.load(stack, "scale", as_lines([NEEDLE]))
        report(f"upkeep took {seconds(self.await_upkeep):.0f} s")
        with ours.database(stack) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")
            size = connection.execute("SELECT pg_database_size(current_database())").fetchall()[0][0]
        self.counts = stack.processed("scale")
        report(f"{json.dumps(self.counts)}, {size / 1e6:,.0f} MB")
        self.pages = httpx.Client(base_url=f"{stack.url}/projects/scale/", timeout=600, trust_env=False)
        sign_in(self.pages, stack.link())

    def decide_all(self) -> None:
        dice = random.Random(0)
        with self.stack.client(self.tokens[0]) as api:
            while (reply := api.post("/projects/scale/queue/next")).status_code == 200:
                item = reply.json()
                longer = {"action": "adjust", "start": item["span"]["start"], "end": item["span"]["end"] + 7}
                (verdict,) = dice.choices([{"action": "accept"}, longer, {"action": "reject"}], [75, 10, 15])
                api.post(f"/items/{item['id']}/decision", json=verdict).raise_for_status()

    def await_upkeep(self) -> None:
        """Until the workers have indexed the documents for search, and counted a large team's work."""
        ours.await_indexed(self.stack)
        owed = (
            "SELECT WHERE (SELECT count(*) FROM review_decision) > 5000 AND NOT EXISTS (SELECT FROM "
            "workbench_teamfigures WHERE decisions = (SELECT count(*) FROM review_decision))"
        )
        with ours.database(self.stack) as connection:
            while connection.execute(owed).rowcount:
                time.sleep(2)

    def last_keys(self) -> dict[str, int]:
        with ours.database(self.stack) as connection:
            last = "SELECT coalesce(max(id), 0) FROM "
            return {table: connection.execute(last + table).fetchall()[0][0] for table in TABLES}

    def multiply(self, floors: dict[str, int], times: int) -> None:
        """Repeat the rows above `floors` until there are `times` as many, each copy with keys of its own."""
        strides = {table: last - floors[table] for table, last in self.last_keys().items()}
        shifts = {column: f"{column} + copy * {strides[table]}" for table, column in TABLES.items()}
        shifts["name"], shifts["batch"] = "name || '-' || copy", "gen_random_uuid()"
        shifts["documents"] = f"array(SELECT unnest(documents) + copy * {strides['documents_document']})"

        def fill(table: str) -> None:
            with ours.database(self.stack) as connection, connection.transaction():
                names = [name for (name,) in connection.execute(_COLUMNS, [table])]
                own = shifts | {"id": f"id + copy * {strides[table]}"}
                columns, values = (", ".join(given.get(n, f'"{n}"') for n in names) for given in ({}, own))
                seed = f"SELECT * FROM {table} WHERE id > {floors[table]} ORDER BY id"
                # Keys go unchecked, because the other tables are being filled too. The tallies are kept.
                connection.execute(f"ALTER TABLE {table} DISABLE TRIGGER ALL, ENABLE TRIGGER USER")
                connection.execute(
                    f"WITH seed AS MATERIALIZED ({seed})"
                    f" INSERT INTO {table} ({columns}) SELECT {values} FROM generate_series(1, {times - 1})"
                    " copy, LATERAL (SELECT * FROM seed WHERE copy > 0 OFFSET 0) in_order"
                )
                connection.execute(f"ALTER TABLE {table} ENABLE TRIGGER ALL")
                sequence = f"pg_get_serial_sequence('{table}', 'id')"
                connection.execute(f"SELECT setval({sequence}, max(id)) FROM {table}")

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill, TABLES))
        with ours.database(self.stack) as connection:
            connection.execute("UPDATE audit_head SET sequence = (SELECT max(sequence) FROM audit_event)")

    def fetch(self, page: str) -> float:
        address = page.format(document=self.counts["documents"] // 2)
        client = self.stack.api if page.startswith("/") else self.pages
        return 1000 * seconds(lambda: client.get(address).raise_for_status())

    def decide(self, clients: int, each: int) -> list[float]:
        team = [Reviewer(self.stack.port, f"Bearer {token}", "scale") for token in self.tokens[:clients]]
        return list(review(team, lambda count: count < each).milliseconds)

    def export(self) -> str:
        def download() -> None:
            with self.stack.api.stream("GET", "/projects/scale/exports/records") as reply:
                if sum(chunk.count(b"\n") for chunk in reply.iter_bytes()) != self.counts["documents"]:
                    raise RuntimeError("The export lost documents.")

        with growth(ours.web_processes(self.stack)) as risen:
            return f"{seconds(download):.1f} s, memory +{risen():.0f} MB"


def compare(sites: list[Site], rounds: int) -> None:
    for site in sites:
        ours.await_idle(site.stack)
        first, rest = site.fetch("quality/"), seconds(ours.await_idle, site.stack)
        report(
            f"first dashboard at {site.counts['spans']:,} spans: {first:.0f} ms, then {rest:.1f} s of work"
        )
    for name, page in PAGES.items():
        times = [[site.fetch(page) for site in sites] for _ in range(rounds + 2)][2:]
        small, large = map(statistics.median, zip(*times, strict=True))
        report(f"{name}: {small:.1f} ms against {large:.1f} ms, ratio {large / small:.2f}")
    for clients in (1, 8):
        turns = [[site.decide(clients, 8 * rounds // clients) for site in sites] for _ in range(3)]
        few, many = (Latency([each for turn in turns for each in turn[side]]) for side in (0, 1))
        report(f"decide and fetch, {clients} at once: {few} against {many}; ratio {many.over(few)}")
    small, large = (site.fetch("quality/") for site in sites)
    report(f"dashboard, straight after those decisions: {small:.0f} ms against {large:.0f} ms")
    for site in sites:
        ours.await_idle(site.stack)
    report(f"export: {sites[0].export()} against {sites[1].export()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, nargs=2, default=[10_000, 1_000_000], metavar=("FEW", "MANY"))
    parser.add_argument("--rounds", type=int, default=15, help="timed requests for each page")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        stacks = [cleanup.enter_context(Stack(Path(folder) / name)) for name in ("small", "large")]
        compare([Site(*pair) for pair in zip(stacks, arguments.spans, strict=True)], arguments.rounds)


if __name__ == "__main__":
    main()
