"""A fixed cast for in-process tests: a project with an admin, three reviewers, an auditor and an outsider."""

import io
import json

import pytest


class Cast:
    def __init__(self, slug="deals"):
        from extraction.labels import Label
        from reviewapp.accounts.models import User
        from reviewapp.projects.setup import create_project

        self.admin = User.objects.create(username="admin", is_superuser=True)
        labels = [Label.named(name) for name in ("MONEY", "DATE", "DOSAGE", "ORG")]
        self.project = create_project(
            user=self.admin, slug=slug, labels=labels, threshold=0.9, spot_check_rate=0
        )
        self.outsider = User.objects.create(username="outsider")
        self.reviewer = self.member("reviewer-a", "reviewer")
        self.second = self.member("reviewer-b", "reviewer")
        self.third = self.member("reviewer-c", "reviewer")
        self.auditor = self.member("auditor", "auditor")

    def member(self, name, role):
        user = type(self.admin).objects.create(username=name)
        self.project.memberships.create(user=user, role=role)
        return user

    def seen_by(self, user):
        """The project as it is now, with this user's role."""
        from reviewapp.projects.access import READ, project_for

        return project_for(user, READ, id=self.project.id)

    def configure(self, **settings):
        from reviewapp.projects.setup import update_project

        update_project(project=self.project, user=self.admin, **settings)

    def upload(self, *documents, name="notes.jsonl", data=None, **options):
        """Import lines of span JSON Lines (or `data`), and do the workers' jobs here."""
        from reviewapp.imports.uploads import ImportOptions, start_import

        data = data if data is not None else "".join(json.dumps(line) + "\n" for line in documents).encode()
        upload = start_import(
            project=self.project,
            user=self.admin,
            file=io.BytesIO(data),
            name=name,
            options=ImportOptions(**options),
        )
        self.work()
        upload.refresh_from_db()
        return upload

    def work(self):
        from reviewapp.operations.ledger import run_next

        while run_next("work") or run_next("io"):
            pass

    def finish(self, page, form=None, user=None):
        """Post a form that starts an operation, do the work, and give the page that the browser ends on."""
        browser = self.browser(user)
        reply = browser.post(page, form or {})
        self.work()
        return browser.get(reply.url, follow=True) if reply.status_code == 302 else reply

    def outcome(self, reply):
        """Do the work that the API accepted with 202, and give the operation as the API then shows it."""
        assert reply.status_code == 202, reply.text
        self.work()
        return self.api().get(f"/api/v1/operations/{reply.json()['operation']}").json()

    def next(self, user=None):
        from reviewapp.review.queue import lease

        user = user or self.reviewer
        return next(iter(lease(project=self.seen_by(user), user=user)), None)

    def decide(self, action="accept", user=None, item=None, key=None, comment="", **verdict):
        """Decide `item`, or else the user's next one."""
        from reviewapp.review.decisions import decide
        from reviewapp.review.journal import Context
        from reviewapp.review.verdicts import Verdict

        user = user or self.reviewer
        return decide(
            project=self.seen_by(user),
            user=user,
            item_id=(item or self.next(user).item).id,
            verdict=Verdict(action, **verdict),
            context=Context(key, comment),
        )

    def spans(self):
        """Each span that is not retired, as (its text, its status)."""
        from reviewapp.review.models import Span

        spans = (
            Span.objects.filter(project=self.project).exclude(status="retired").order_by("document", "start")
        )
        return [(span.document.text[span.start : span.end], span.status) for span in spans]

    def counts(self):
        from reviewapp.projects.counts import counts

        return counts(self.project.id).summary

    def browser(self, user=None):
        """Django's test client, signed in."""
        from django.test import Client

        client = Client()
        client.force_login(user or self.admin, backend="django.contrib.auth.backends.ModelBackend")
        return client

    def api(self, user=None):
        """Django's test client, with a token."""
        from django.test import Client

        from reviewapp.accounts.credentials import create_token

        return Client(headers={"Authorization": f"Bearer {create_token(user or self.admin)}"})


def marked(text, *quotes, label="MONEY", confidence=0.5, id=None, **fields):
    """A line of span JSON Lines with a prediction on the first occurrence of each quote."""
    places = [(text.index(quote), text.index(quote) + len(quote)) for quote in quotes]
    spans = [{"start": a, "end": b, "label": label, "confidence": confidence, **fields} for a, b in places]
    return {"text": text, "spans": spans} | ({"id": id} if id else {})


@pytest.fixture
def cast(db):
    return Cast()


@pytest.fixture
def committing(db, monkeypatch):
    """A cast in a database of its own, where transactions really commit. The trail cannot be truncated."""
    from django.db import connection, connections

    from tests.clusters import create_database

    usual = connections["default"]
    create_database("committing")
    monkeypatch.setitem(connections.settings, "default", usual.settings_dict | {"NAME": "committing"})
    connections["default"] = connections.create_connection("default")
    try:
        yield Cast()
    finally:
        connection.close()
        connections["default"] = usual
        with usual._nodb_cursor() as cursor:
            cursor.execute("DROP DATABASE committing WITH (FORCE)")


def stored_model(project):
    """A version that is not in use, for tests that only need one to be there."""
    from django.utils import timezone

    lists = {name: [] for name in ("trained_on", "labels", "supported", "notes", "disputes")}
    counts = {"size": 1, "spans": 0, "last_phrase": 0}
    return project.versions.create(
        version=1, data=b"-", scores={}, created_at=timezone.now(), **lists, **counts
    )
