"""Every route, tried by every kind of person. A new route needs one line in ROUTES."""
# ruff: noqa: C408

import io
import re
import zipfile

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from extraction.labels import Label
from reviewapp.accounts.credentials import create_link, create_token
from reviewapp.api.routes import api
from reviewapp.exports.datasets.versions import freeze
from reviewapp.operations.lifecycle import start
from reviewapp.projects import members
from reviewapp.projects.setup import create_project
from reviewapp.quality.inspections import open_inspection
from reviewapp.review.decisions import apply_verdict
from reviewapp.review.journal import Context, Journal
from reviewapp.review.models import Item
from reviewapp.review.verdicts import Verdict
from reviewapp.runs.models import Call
from tests.cast import marked, stored_model

SITE = {"site admin"}
MANAGE = SITE | {"admin"}
AUDIT = MANAGE | {"auditor"}
DECIDE = MANAGE | {"reviewer"}
READ = AUDIT | DECIDE
USERS = READ | {"stranger"}  # The stranger is an admin of another project.
ANYONE = USERS | {"visitor"}

P, API = "/projects/{slug}", "/api/v1/projects/{slug}"
# Who may use each method. `send` is the body or query that the API needs before it looks at the project
# (or `patch` and the like, for one method),
# `id` says what the route's {id} is, and `gives` is a refusal that all get here, for want of a setup.
# Members from whom the thing is `hidden` get a 404.
ROUTES = {
    "/healthz": dict(GET=ANYONE, gives=503),
    "/metrics": dict(GET=USERS),
    "/sign-in/": dict(GET=ANYONE, POST=ANYONE),
    "/sign-in/{secret}/": dict(GET=ANYONE, POST=ANYONE, secret="link"),
    "/sign-out/": dict(POST=ANYONE),
    "/join/{secret}/": dict(GET=ANYONE, POST=ANYONE),
    "/oidc/": dict(GET=ANYONE, gives=404),
    "/oidc/callback/": dict(GET=ANYONE, gives=404),
    "/oidc/connect/": dict(POST=USERS, gives=404),
    "/account/": dict(GET=USERS, POST=USERS),
    "/account/tokens/": dict(POST=USERS),
    "/account/tokens/{token_id}/revoke/": dict(POST=USERS),
    "/users/": dict(GET=SITE, POST=SITE),
    "/language-model/": dict(GET=SITE, POST=SITE),
    "/language-model/trial/": dict(POST=SITE),
    "/api/v1/language-model": dict(GET=SITE, PUT=SITE, DELETE=SITE, send={"url": "no URL", "model": "m"}),
    "/api/v1/language-model/trial": dict(POST=SITE),
    "/": dict(GET=USERS),
    "/new-project/": dict(GET=SITE, POST=SITE),
    f"{P}/": dict(GET=READ),
    f"{P}/settings/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/labels/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/labels/field/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/labels/checks/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/settings/labels/{{label_id}}/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/labels/{{label_id}}/rename/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/settings/labels/{{label_id}}/remove/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/imports/{{import_id}}/take-back/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/documents/remove/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/settings/removed/": dict(GET=AUDIT),
    f"{P}/settings/removed/{{removal_id}}/restore/": dict(POST=MANAGE),
    f"{P}/settings/removed/{{removal_id}}/erase/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/settings/archive/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/archive/erase/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/settings/members/": dict(GET=AUDIT),
    f"{P}/settings/members/change/": dict(POST=MANAGE),
    f"{P}/settings/members/invite/": dict(POST=MANAGE),
    f"{P}/settings/members/invitations/{{invitation_id}}/revoke/": dict(POST=MANAGE),
    f"{P}/settings/engines/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/engines/trial/": dict(POST=MANAGE),
    f"{P}/settings/engines/rerun/": dict(POST=MANAGE),
    f"{P}/settings/webhooks/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/settings/webhooks/{{id}}/": dict(GET=AUDIT, POST=MANAGE, id="webhook"),
    f"{P}/review/": dict(GET=READ),
    f"{P}/review/more/": dict(POST=DECIDE),
    f"{P}/review/decision/": dict(POST=DECIDE),
    f"{P}/review/read/": dict(POST=DECIDE),
    f"{P}/review/check/": dict(POST=DECIDE),
    f"{P}/review/find/": dict(POST=DECIDE),
    f"{P}/review/words/": dict(POST=DECIDE),
    f"{P}/documents/{{document_id}}/original/": dict(GET=READ, gives=404),
    f"{P}/documents/{{document_id}}/crop/": dict(GET=READ),
    f"{P}/documents/{{document_id}}/pages/{{number}}/": dict(GET=READ, number="version", gives=404),
    f"{P}/documents/{{document_id}}/pages/{{number}}/picture/": dict(GET=READ, number="version", gives=404),
    f"{API}/originals/{{id}}": dict(GET=READ, id="document", gives=404),
    f"{API}/pages/{{number}}/{{id}}": dict(GET=READ, id="document", number="version", gives=404),
    f"{API}/page-images/{{number}}/{{id}}": dict(GET=READ, id="document", number="version", gives=404),
    f"{P}/review/context/": dict(POST=DECIDE),
    f"{P}/review/release/": dict(POST=DECIDE),
    f"{P}/review/bring-back/": dict(POST=DECIDE),
    f"{P}/review/session/": dict(GET=READ),
    f"{P}/documents/": dict(GET=READ),
    f"{P}/documents/spans/": dict(GET=READ),
    f"{P}/documents/{{document_id}}/": dict(GET=READ),
    f"{P}/documents/{{document_id}}/window/": dict(GET=READ),
    f"{P}/documents/{{document_id}}/decision/": dict(POST=DECIDE),
    f"{P}/documents/{{document_id}}/erase/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/documents/{{document_id}}/hold/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/queue/": dict(GET=READ),
    f"{P}/documents/assign/": dict(GET=MANAGE, POST=MANAGE),
    f"{API}/assignments": dict(GET=READ, POST=MANAGE, post={"user": "reviewer-b", "documents": ["bill"]}),
    f"{P}/operations/running/": dict(GET=READ),
    f"{P}/queue/team/": dict(GET=AUDIT),
    f"{P}/queue/accept/": dict(GET=DECIDE, POST=DECIDE),
    f"{P}/queue/apply/{{decision_id}}/": dict(GET=DECIDE, POST=DECIDE),
    f"{P}/queue/bulk/{{decision_id}}/": dict(GET=READ, POST=DECIDE, decision_id="bulk"),
    f"{P}/imports/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/imports/{{import_id}}/": dict(GET=AUDIT),
    f"{P}/imports/preview/": dict(POST=MANAGE),
    f"{P}/imports/retry/": dict(POST=MANAGE),
    f"{P}/operations/": dict(GET=READ),  # A reviewer gets their own.
    "/operations/{operation_id}/": dict(GET=AUDIT, POST=MANAGE, hidden={"reviewer"}),
    f"{P}/exports/": dict(GET=AUDIT),
    f"{P}/exports/records/": dict(GET=AUDIT),
    f"{P}/exports/eval/": dict(GET=AUDIT),
    f"{P}/exports/predictions/": dict(GET=AUDIT),
    f"{P}/exports/datasets/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/exports/datasets/{{name}}/{{version}}/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/exports/datasets/{{name}}/{{version}}/export/": dict(GET=AUDIT),
    f"{P}/exports/datasets/{{name}}/{{version}}/card/": dict(GET=AUDIT),
    f"{P}/annotate/": dict(GET=DECIDE),
    f"{P}/sheet/": dict(GET=READ),
    f"{P}/sheet/export/": dict(GET=AUDIT),
    f"{P}/sheet/known/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/sheet/known/{{table_id}}/": dict(GET=MANAGE, POST=MANAGE),
    f"{P}/documents/{{document_id}}/fields/": dict(GET=READ),
    f"{API}/exports/sheet": dict(GET=AUDIT),
    f"{P}/exports/batches/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/exports/batches/{{number}}/": dict(GET=AUDIT, POST=MANAGE, number="version", gives=404),
    f"{P}/exports/batches/{{number}}/export/": dict(GET=AUDIT, number="version", gives=404),
    f"{API}/batches": dict(GET=AUDIT, POST=MANAGE),
    f"{API}/batches/{{number}}": dict(GET=AUDIT, DELETE=MANAGE, number="version", gives=404),
    f"{API}/batches/{{number}}/export": dict(GET=AUDIT, number="version", gives=404),
    f"{API}/schema": dict(GET=READ, PUT=MANAGE, send={"properties": {"Total": {"type": "number"}}}),
    f"{API}/own-firm": dict(GET=AUDIT, PUT=MANAGE, send={"names": []}),
    f"{P}/settings/own-firm/": dict(POST=MANAGE),
    f"{API}/choices/{{field}}": dict(POST=MANAGE, send="file"),
    f"{API}/approvals": dict(POST=DECIDE, send={"document_id": "bill"}),
    f"{API}/known-values": dict(POST=MANAGE, send="file"),
    f"{API}/known-values/{{table_id}}": dict(GET=MANAGE, DELETE=MANAGE),
    f"{API}/known-values/{{table_id}}/matching": dict(PUT=MANAGE),
    f"{API}/known-values/{{table_id}}/confirm": dict(POST=MANAGE, send={"digest": "0"}),
    f"{P}/settings/currencies/": dict(GET=MANAGE, POST=MANAGE),
    f"{API}/currency-mends": dict(POST=MANAGE, send={"currency": "EUR"}),
    f"{P}/settings/links/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/documents/{{document_id}}/links/decision/": dict(POST=DECIDE),
    f"{API}/relation-types": dict(GET=READ),
    f"{API}/relation-types/{{name}}": dict(PUT=MANAGE, DELETE=MANAGE, send={"from": [], "to": []}),
    f"{API}/attributes/{{name}}": dict(PUT=MANAGE, DELETE=MANAGE, send={"label": "ORG"}),
    f"{API}/relations": dict(POST=DECIDE, send={"from": 0, "to": 0, "label": "gold"}, gives=404),
    f"{API}/spans/{{span_id}}/attributes": dict(PATCH=DECIDE),
    f"{P}/models/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/models/{{version}}/activate/": dict(POST=MANAGE),
    f"{P}/models/{{version}}/export/": dict(GET=AUDIT),
    f"{API}/models": dict(GET=AUDIT, POST=MANAGE),
    f"{API}/models/{{version}}/activate": dict(POST=MANAGE),
    f"{API}/models/{{version}}/export": dict(GET=AUDIT),
    f"{P}/quality/": dict(GET=AUDIT),
    f"{P}/quality/checks/": dict(POST=MANAGE),
    f"{P}/quality/statement/": dict(GET=AUDIT),
    f"{P}/quality/limit/": dict(POST=MANAGE),
    f"{API}/quality/span-checks": dict(POST=MANAGE),
    f"{API}/inspections": dict(GET=AUDIT, POST=MANAGE, send={"max_error": 0.1}),
    f"{API}/inspections/{{inspection_id}}": dict(GET=AUDIT, DELETE=MANAGE),
    f"{API}/inspections/{{inspection_id}}/offers": dict(POST=MANAGE, send={"key": "limit:0.5"}),
    f"{P}/quality/draw/": dict(POST=MANAGE),
    f"{P}/quality/policy/": dict(GET=AUDIT),
    f"{P}/quality/policy/by-hand/": dict(POST=MANAGE),
    f"{P}/quality/policy/apply/": dict(GET=AUDIT, POST=MANAGE),
    f"{P}/quality/evaluation/": dict(GET=AUDIT),
    f"{P}/quality/evaluation/examples/": dict(GET=AUDIT),
    f"{P}/quality/calls/": dict(GET=AUDIT),
    f"{P}/quality/calls/export/": dict(GET=AUDIT),
    f"{P}/quality/calls/{{id}}/": dict(GET=AUDIT, id="call"),
    f"{P}/audit/": dict(GET=AUDIT),
    f"{P}/audit/events/{{sequence}}/": dict(GET=AUDIT),
    f"{P}/audit/export/": dict(GET=AUDIT),
    f"{P}/audit/access/": dict(GET=AUDIT),
    f"{P}/audit/access/export/": dict(GET=AUDIT),
    f"{P}/audit/proof/": dict(GET=AUDIT, POST=AUDIT),
    f"{P}/audit/proof/check/": dict(POST=AUDIT),
    f"{P}/audit/package/": dict(GET=AUDIT),
    f"{P}/audit/checkpoint/": dict(GET=AUDIT),
    f"{P}/audit/spans/{{span_id}}/": dict(GET=AUDIT),
    f"{P}/audit/holds/": dict(GET=AUDIT),
    f"{P}/audit/holds/project/": dict(POST=MANAGE),
    "/api/v1/": dict(GET=ANYONE),
    "/api/v1/docs": dict(GET=ANYONE),
    "/api/v1/openapi.json": dict(GET=ANYONE),
    "/api/v1/users": dict(GET=SITE, POST=SITE, send={"name": "newcomer"}),
    "/api/v1/users/{user}": dict(PATCH=SITE, send={"active": False}),
    "/api/v1/users/{user}/reset": dict(POST=SITE),
    "/api/v1/tokens": dict(GET=USERS, POST=USERS),
    "/api/v1/tokens/{id}": dict(DELETE=USERS, id="token_id"),
    "/api/v1/projects": dict(GET=USERS, POST=SITE, send={"slug": "new", "labels": ["DATE"]}),
    "/api/v1/imports/{import_id}": dict(GET=AUDIT, DELETE=MANAGE),
    "/api/v1/items/{item_id}/decision": dict(POST=DECIDE, send={"action": "accept"}),
    "/api/v1/spans/{span_id}/split": dict(POST=DECIDE, send={"pieces": []}),
    "/api/v1/spans/{span_id}/merge": dict(
        POST=DECIDE, send={"start": 0, "end": 1, "label": "ORG", "others": []}
    ),
    "/api/v1/spans/{span_id}/decision": dict(POST=DECIDE, send={"action": "accept"}),
    "/api/v1/decisions/{decision_id}/undo": dict(POST=DECIDE),
    "/api/v1/decisions/{decision_id}/everywhere": dict(POST=DECIDE),
    f"{API}/readings": dict(POST=DECIDE, send={"document_id": "bill"}),
    "/api/v1/operations/{operation_id}": dict(GET=AUDIT, DELETE=MANAGE, hidden={"reviewer"}),
    f"{API}/operations": dict(GET=READ),
    API: dict(GET=READ, PATCH=MANAGE, DELETE=MANAGE),
    f"{API}/archive": dict(PUT=MANAGE, send={"archived": True}),
    f"{API}/removals": dict(GET=AUDIT, POST=MANAGE, send={"documents": ["bill"]}),
    f"{API}/removals/{{removal_id}}/restore": dict(POST=MANAGE),
    f"{API}/removals/{{removal_id}}/erase": dict(POST=MANAGE),
    f"{API}/labels/{{name}}": dict(
        PUT=MANAGE, PATCH=MANAGE, DELETE=MANAGE, name="label", patch={"name": "FIRM"}
    ),
    f"{API}/rerun": dict(POST=MANAGE),
    f"{API}/retry": dict(POST=MANAGE),
    f"{API}/release": dict(POST=MANAGE),
    f"{API}/members": dict(GET=AUDIT),
    f"{API}/members/{{user}}": dict(PUT=MANAGE, DELETE=MANAGE, send={"role": "admin"}),
    f"{API}/invitations": dict(GET=AUDIT, POST=MANAGE, send={"role": "admin"}),
    f"{API}/invitations/{{id}}": dict(DELETE=MANAGE, id="invitation_id"),
    f"{API}/imports": dict(GET=AUDIT, POST=MANAGE, send="file"),
    f"{API}/documents": dict(GET=READ, POST=MANAGE, send={"documents": [{"text": "Pay $1."}]}),
    f"{API}/documents/{{id}}": dict(GET=READ, DELETE=MANAGE, id="document"),
    f"{API}/spans": dict(GET=READ, POST=DECIDE, send=dict(document_id="bill", start=0, end=3, label="ORG")),
    f"{API}/items": dict(GET=READ),
    f"{API}/decisions": dict(GET=READ),  # A reviewer gets their own.
    f"{API}/queue/next": dict(POST=DECIDE),
    f"{API}/exports/records": dict(GET=AUDIT),
    f"{API}/exports/eval": dict(GET=AUDIT),
    f"{API}/exports/predictions": dict(GET=AUDIT),
    f"{API}/exports/audit": dict(GET=AUDIT),
    f"{API}/exports/access": dict(GET=AUDIT),
    f"{API}/changes": dict(GET=AUDIT),
    f"{API}/datasets": dict(GET=AUDIT, POST=MANAGE, send={"name": "gold"}),
    f"{API}/datasets/{{name}}/{{version}}": dict(GET=AUDIT, DELETE=MANAGE),
    f"{API}/datasets/{{name}}/{{version}}/reinstate": dict(POST=MANAGE),
    f"{API}/datasets/{{name}}/{{version}}/export": dict(GET=AUDIT),
    f"{API}/datasets/{{name}}/{{version}}/card": dict(GET=AUDIT),
    f"{API}/webhooks": dict(GET=AUDIT, POST=MANAGE, send={"url": "not a URL"}),
    f"{API}/webhooks/{{id}}": dict(PATCH=MANAGE, DELETE=MANAGE, id="webhook"),
    f"{API}/webhooks/{{id}}/secret": dict(POST=MANAGE, id="webhook"),
    f"{API}/webhooks/{{id}}/ping": dict(POST=MANAGE, id="webhook"),
    f"{API}/webhooks/{{id}}/replay": dict(POST=MANAGE, id="webhook"),
    f"{API}/webhooks/{{id}}/deliveries": dict(GET=AUDIT, id="webhook"),
    f"{API}/webhooks/{{id}}/deliveries/{{delivery_id}}/replay": dict(POST=MANAGE, id="webhook"),
    f"{API}/quality": dict(GET=AUDIT),
    f"{API}/quality/document-checks": dict(POST=MANAGE, send={"size": 1}),
    f"{API}/policy": dict(GET=AUDIT, POST=MANAGE, send={"max_error": 0.1}),
    f"{API}/policy/preview": dict(GET=AUDIT, send={"max_error": 0.1}),
    f"{API}/reroute": dict(POST=MANAGE),
    f"{API}/reroute/preview": dict(GET=AUDIT),
    f"{API}/evaluation": dict(GET=AUDIT),
    f"{API}/evaluation/runs": dict(GET=AUDIT),
    f"{API}/evaluation/comparison": dict(GET=AUDIT, send={"baseline": "run"}),
    f"{API}/evaluation/examples": dict(GET=AUDIT, send={"kind": "missed"}),
    f"{API}/calls": dict(GET=AUDIT),
    f"{API}/calls/{{call_id}}": dict(GET=AUDIT, call_id="call"),
    f"{API}/calls/export": dict(GET=AUDIT),
    f"{API}/exports/package": dict(GET=AUDIT),
    f"{API}/verifications": dict(POST=AUDIT, send="file"),
    f"{API}/checkpoint": dict(GET=AUDIT),
    f"{API}/replay": dict(GET=AUDIT),
    f"{API}/holds": dict(GET=AUDIT, PUT=MANAGE, send={"held": True}),
    f"{API}/holds/{{id}}": dict(PUT=MANAGE, id="document", send={"held": True}),
}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# Reading may leave a trace, and may bring the dashboard's stored figures up to date.
_TRACES = "django_session|audit_access|audit_head|audit_event|quality_summary|inspections_inspection|runs_job"
_WRITE = re.compile(rf'\b(?:INSERT INTO|(?<!KEY )(?<!FOR )(?<!DO )UPDATE|DELETE FROM) "?(?!{_TRACES})(\w+)')


def served(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        yield from served(pattern.url_patterns, path) if hasattr(pattern, "url_patterns") else [path]


def test_every_route_has_an_entry():
    assert set(served()) == ROUTES.keys()
    for path, operations in api.get_openapi_schema()["paths"].items():
        assert {method.upper() for method in operations} == ROUTES[path].keys() & METHODS, path


class World:
    """A project with one of everything, and a client for each kind of person."""

    def __init__(self, cast):
        self.client, project = Client(raise_request_exception=False), cast.project
        upload = cast.upload(
            marked("Pay $5, $6 or $7 to Zqxmarker.", "$5", "$6", "$7", id="bill"),
            {"text": "Pay $8.", "output": "`$8` is a MONEY"},
        )
        decision = cast.decide("reject")
        second = Item.objects.filter(state="open").order_by("id").first()
        bulk = Journal(cast.seen_by(cast.reviewer), cast.reviewer, "bulk", Context())
        apply_verdict(bulk, second.document, second.span, second, Verdict("accept"))
        bulk.close()
        Item.objects.update(holder=None, lease_ends=None)
        freeze(project=project, user=cast.admin, name="gold")
        # Nothing is sent: no worker runs, and every request is rolled back.
        webhook = project.endpoints.create(url="https://receiver.invalid/", types=["ping"], sequence=0)
        done = project.operations.create(
            kind="documents.remove", arguments={"ids": []}, state="done", result={"documents": 0, "spans": 0}
        )
        cast.upload(marked("Pay $9.", "$9", confidence=0.99))
        inspection = open_inspection(project=project, user=cast.admin, max_error=0.5, confidence=0.9)
        stored_model(project)
        project.link_types.create(name="gold", sources=["MONEY"], targets=["MONEY"])
        project.attributes.create(label="ORG", name="gold", kind="text")
        project.labels.create(name="kind", field="one", value_type="choice")
        other = create_project(user=cast.admin, slug="other", labels=[Label.named("DATE")])
        other.memberships.create(user=cast.outsider, role="admin")
        self.things = {
            "slug": "deals",
            "secret": members.invite(project=project, user=cast.admin, role="auditor").split("/")[-2],
            "invitation_id": members.open_invitations(project).get().id,
            "link": create_link(cast.third).split("/")[-2],
            "user": cast.second.username,
            "label_id": project.labels.first().id,
            "import_id": upload.id,
            "table_id": project.waiting_tables.create(name="known.csv").id,
            "operation_id": start("dataset.freeze", project=project, user=None, arguments={"name": "a"}).id,
            "document": "bill",
            "document_id": decision.document_id,
            "span_id": decision.answer_id,
            "item_id": Item.objects.filter(state="open").first().id,
            "decision_id": decision.id,
            "bulk": bulk.decisions[0].id,
            "call": Call.objects.get().id,
            "run": project.runs.first().id,
            "name": "gold",
            "inspection_id": inspection.id,
            "label": "ORG",
            "field": "ORG",
            "removal_id": project.removals.create(operation=done, kind="documents").id,
            "version": 1,
            "sequence": 1,
            "webhook": webhook.id,
            "delivery_id": webhook.deliveries.create(type="ping", change={}, state="failed").id,
        }
        people = {
            "site admin": cast.admin,
            "admin": cast.member("manager", "admin"),
            "stranger": cast.outsider,
        }
        people |= {"reviewer": cast.reviewer, "auditor": cast.auditor}
        self.tokens = {who: (create_token(user), user.tokens.get().id) for who, user in people.items()}
        self.sessions = {who: cast.browser(user).session.session_key for who, user in people.items()}

    def ask(self, who, method, route, **things):
        """Give the status and the tables written to, and undo it all. A trip to the sign-in page is a 401."""
        response, written = self.send(who, method, route, **things)
        if who not in READ or things.get("slug", "deals") != "deals":
            assert not quotes_our_document(response), (who, method, route)
        return 401 if response.get("Location", "").startswith("/sign-in/?") else response.status_code, written

    def send(self, who, method, route, **things):
        entry, (token, token_id) = ROUTES[route], self.tokens.get(who, ("", 0))
        things = self.things | {"token_id": token_id} | things
        path = route.format(**{name: things[entry.get(name, name)] for name in re.findall(r"{(\w+)}", route)})
        self.client.cookies.clear()
        options, data = {}, entry.get(method.lower(), entry.get("send", {}))
        if route.startswith("/api/") or route == "/metrics":
            options = {"headers": {"Authorization": f"Bearer {token}"} if token else {}}
            if data == "file":
                data = {"file": io.BytesIO(b"Pay $9.")} if method == "POST" else {}
            elif method == "GET":
                data = {name: things["run"] if value == "run" else value for name, value in data.items()}
            else:
                options["content_type"] = "application/json"
        else:
            self.client.cookies["sessionid"] = self.sessions.get(who, "")
            data = {"csrfmiddlewaretoken": "unchecked"} if method == "POST" else {}  # No form is ever empty.
        connection.queries_log.clear()
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = getattr(self.client, method.lower())(path, data, **options)
            written = {table for query in queries for table in _WRITE.findall(query["sql"])}
            response.body = response.getvalue()  # A stream reads the database only now.
            transaction.set_rollback(True)
        return response, written


def quotes_our_document(response):
    parts = [response.body, response.serialize_headers()]
    if zipfile.is_zipfile(file := io.BytesIO(response.body)):
        with zipfile.ZipFile(file) as archive:
            parts += map(archive.read, archive.namelist())
    return any(b"Zqxmarker" in part for part in parts)


@pytest.fixture
def world(cast):
    return World(cast)


def refusal(who, route):
    if who == "visitor":
        return 401
    if who in ROUTES[route].get("hidden", ()):
        return 404
    return 404 if who == "stranger" and re.search(r"{slug}|_id}", route) else 403


def _by_reading(who, route):
    """The tables that a GET may write to, besides the traces."""
    if route == f"{P}/annotate/":
        return {"training_dealtdocument"}
    if route == f"{API}/replay":
        return {"operations_operation"}
    return {"review_item"} if route == f"{P}/review/" and who in DECIDE else set()  # It takes leases.


def test_each_route_admits_those_listed_and_nobody_else(world):
    faults = []
    for route, entry in ROUTES.items():
        for method in entry.keys() & METHODS:
            for who in (
                ["admin"] if route == "/healthz" else sorted(ANYONE)
            ):  # It waits for a worker each time.
                status, written = world.ask(who, method, route)
                if who not in entry[method]:
                    right = status == refusal(who, route) and not written
                elif "gives" in entry:
                    right = status == entry["gives"]
                else:
                    right = status in (200, 201, 202, 204, 302, 400, 409, 422)
                if not right or (method == "GET" and written - _by_reading(who, route)):
                    faults.append(f"{method} {route} as {who}: {status}, wrote {written or 'nothing'}")
    assert not faults, "\n".join(faults)


def test_a_page_changes_nothing_by_a_method_that_is_not_listed(world):
    faults = []
    for route, entry in ROUTES.items():
        for method in {"GET", "POST"} - entry.keys() if not route.startswith("/api/") else ():
            for who in ("site admin", "stranger") if "{slug}" in route else ("site admin",):
                status, written = world.ask(who, method, route)
                if written or status >= 500 or (who == "stranger" and status not in (404, 405)):
                    faults.append(f"{method} {route} as {who}: {status}, wrote {written or 'nothing'}")
    assert not faults, "\n".join(faults)


def test_an_admin_of_another_project_reaches_nothing_of_ours_through_their_own(world):
    faults = []
    for route, entry in ROUTES.items():
        if "{slug}" in route and re.search(r"id}|{version}", route):
            for method in entry.keys() & METHODS:
                status, written = world.ask("stranger", method, route, slug="other")
                if status not in (404, 422) or written:
                    faults.append(f"{method} {route}: {status}, wrote {written or 'nothing'}")
    assert not faults, "\n".join(faults)


def test_no_page_or_download_of_another_project_quotes_our_documents(world):
    for route, entry in ROUTES.items():
        if "GET" in entry and re.findall(r"{(\w+)}", route) == ["slug"]:
            status, _ = world.ask("stranger", "GET", route, slug="other")
            assert status < 500, route


@pytest.mark.parametrize("route", [f"{API}/documents/{{id}}", f"{API}/exports/records", f"{P}/exports/eval/"])
def test_a_leak_would_be_seen_in_a_reply_and_in_a_stream(world, route):
    response, _ = world.send("auditor", "GET", route)
    assert response.streaming == ("exports" in route)
    assert quotes_our_document(response)
