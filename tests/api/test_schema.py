"""Requests generated from the OpenAPI schema, valid and not, get no 500 from any route."""

import io
import json
import os
import re
import socket
from collections import Counter
from functools import cache
from urllib.parse import quote, urlencode

import pytest
import schemathesis
from django.core import signals
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from ninja import Schema
from schemathesis.specs.openapi.checks import response_schema_conformance

from reviewapp import addresses
from reviewapp.accounts.credentials import create_token
from reviewapp.api.routes import api
from reviewapp.exports.datasets.versions import freeze
from reviewapp.exports.sheet.batches import make_batch
from reviewapp.imports.known_values.operations import start_known
from reviewapp.operations.lifecycle import start
from reviewapp.projects.members import invite, open_invitations
from reviewapp.quality.inspections import open_inspection
from reviewapp.runs.models import Call
from reviewapp.webhooks import endpoints
from tests.cast import marked, stored_model
from tests.pictures import typed_pdf

SCHEMA = api.get_openapi_schema()
OPERATIONS = {o["operationId"]: (path, m) for path, ms in SCHEMA["paths"].items() for m, o in ms.items()}
EXAMPLES = int(os.environ.get("SPANREVIEW_TEST_EXAMPLES", 8))  # For each route.


@pytest.fixture
def offline(monkeypatch):
    """Generated names must not be looked up, let alone connected to."""

    def refuse(*_, **__):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(addresses, "resolve", lambda host, port: ["127.0.0.1"])
    monkeypatch.setenv(addresses.ALLOW, "127.0.0.1")
    events = (signals.request_started, signals.request_finished)
    for event in events:  # They would end the test's transaction.
        event.disconnect(close_old_connections)
    yield
    for event in events:
        event.connect(close_old_connections)


def descendants(shape):
    return {shape}.union(*map(descendants, shape.__subclasses__()))


def test_no_two_shapes_share_a_name():
    """The schema lists shapes by name, so that one of the two would be described as the other."""
    ours = [shape for shape in descendants(Schema) if shape.__module__.startswith("reviewapp.")]
    names = Counter(shape.__name__ for shape in ours)
    assert names["AssignedCounts"] == 1
    assert [name for name, count in names.items() if count > 1] == []


@cache
def served_schema():
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application(), config=config)


def things(cast):
    """For a path, values of its parameters that exist, so that requests get past the 404."""
    replied = {"text": "Pay $8.", "output": "`$8` is a MONEY"}
    upload = cast.upload(marked("Pay $5 now, $6 soon and $7 later.", "$5", "$6", "$7", id="a"), replied)
    decision, item = cast.decide("reject"), cast.next(cast.admin).item
    freeze(project=cast.project, user=cast.admin, name="gold")
    endpoint = endpoints.add_endpoint(project=cast.project, user=cast.admin, url="http://receiver.test/")
    delivery = endpoints.ping(endpoint=endpoint, user=cast.admin)
    cast.upload(name="b.pdf", data=typed_pdf("The fee is USD 1,250.00 in all."))
    nothing = {"arguments": {"ids": []}, "result": {"documents": 0, "spans": 0}}
    done = cast.project.operations.create(kind="documents.remove", state="done", **nothing)
    removal = cast.project.removals.create(operation=done, kind="documents")
    cast.configure(engines=["rules", "learned", "invoices"])
    inspection = open_inspection(project=cast.project, user=cast.admin, max_error=0.5, confidence=0.9)
    stored_model(cast.project)
    cast.project.labels.create(name="gold", field="one")
    cast.project.labels.create(name="kind", field="one", value_type="choice")
    cast.project.link_types.create(name="gold", sources=["MONEY"], targets=["MONEY"])
    cast.project.attributes.create(label="MONEY", name="gold", kind="text")
    cast.upload({"id": "exported", "text": "One.", "spans": []}, truth=True, complete=True)
    make_batch(project=cast.project, user=cast.admin)
    cast.upload({"id": "unexported", "text": "Two.", "spans": []}, truth=True, complete=True)
    known = io.BytesIO(b"id,gold\na,$5")
    start_known(project=cast.project, user=cast.admin, file=known, name="known.csv", preview=True)
    cast.work()
    table = cast.project.waiting_tables.get()
    operation = start("trail.replay", project=cast.project, user=cast.admin)
    invite(project=cast.project, user=cast.admin, role="auditor")
    create_token(cast.admin)
    ids = {
        "webhooks": endpoint.id,
        "documents": "a",
        "holds": "a",
        "originals": "b.pdf",
        "/page": "b.pdf",
        "invitations": open_invitations(cast.project).get().id,
        "tokens": cast.admin.tokens.latest("id").id,
    }
    return lambda path: {
        "slug": "deals",
        "user": "reviewer-a",
        "name": "gold",
        "field": "kind",
        "version": 1,
        "id": next((id for word, id in ids.items() if word in path), 1),
        "delivery_id": delivery.id,
        "import_id": upload.id,
        "table_id": table.id,
        "digest": table.preview["digest"],
        "item_id": item.id,
        "span_id": item.answer_id,
        "decision_id": decision.id,
        "operation_id": operation.id,
        "call_id": Call.objects.get().id,
        "number": 1,
        "inspection_id": inspection.id,
        "removal_id": removal.id,
        "baseline": cast.project.runs.first().id,
        "from": item.answer_id,
        "to": decision.answer_id + 2,
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", OPERATIONS)
def test_no_generated_request_gets_a_500_or_a_reply_outside_the_schema(cast, offline, name):
    path, method = OPERATIONS[name]
    operation, real = served_schema()[path][method], things(cast)(path)
    headers = {"Authorization": f"Bearer {create_token(cast.admin)}"}
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
    statuses = Counter()

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.sampled_from([0, 0, 0, 0, 1, 2]))
    def send(case, invented):
        names = re.findall(r"{(\w+)}", path)
        kept = names[: max(len(names) - invented, 0)]
        case.path_parameters = (case.path_parameters or {}) | {key: real[key] for key in kept}
        with transaction.atomic():
            reply = case.call(headers=headers)
            transaction.set_rollback(True)
        statuses[reply.status_code] += 1
        assert reply.status_code < 500
        case.validate_response(reply, checks=[response_schema_conformance])

    send()
    assert 401 not in statuses
    assert statuses.keys() - {404} or name == "decide_relation"  # Its body, not its path, names two spans.


AWKWARD = {
    "string": ["a\0b", "x" * 3_000, ""],
    "integer": [2**31, 2**63 - 1, 2**64, -1],
    "number": [0, 1, "nan"],
    "date": ["0001-01-01", "9999-12-31"],
    "array": [["a\0b"], [[2**31 - 1, 0]], []],
    "object": [{"a\0b": "\0"}, {"rules": {"a": None}}],
}
PLAIN = {
    "slug": "new",
    "labels": ["MONEY"],
    "name": "new",
    "documents": [{"text": "a"}],
    "document_id": "a",
    "start": 0,
    "end": 3,
    "label": "MONEY",
    "action": "adjust",
    "url": "http://receiver.test/",
    "role": "auditor",
    "model": "new",
    "max_error": 0.1,
}


def awkward(shape):
    kinds = (
        s.get("format") if s.get("format") == "date" else s.get("type") for s in shape.get("anyOf", [shape])
    )
    return [value for kind in kinds for value in AWKWARD.get(kind, ())]


def plain(name, shape):
    return PLAIN.get(name) if name in PLAIN else shape["enum"][0] if "enum" in shape else 1


def sound_body(name, real):
    """For the routes whose fields mean something else than their namesakes in PLAIN."""
    return {
        "create_project": {"labels": ["MONEY"]},
        "put_schema": {"type": "object", "properties": {"seller": {"type": "string"}}},
        "save_relation_type": {"from": ["MONEY"], "to": ["DATE"]},
        "decide_relation": {"from": real["from"], "to": real["to"], "label": "gold"},
        "remove_documents": {"documents": ["a"]},
        "assign_documents": {"user": "reviewer-a", "documents": ["a"]},
        "split_span": {"pieces": [{"start": at, "end": at + 1, "label": "MONEY"} for at in (0, 2)]},
        "merge_spans": {"others": [real["to"]]},
        "describe_span": {"attributes": {"gold": "yes"}},
        "confirm_known_values": {"digest": real["digest"]},
        "put_own_firm": {"names": ["Example Workshop Ltd"]},
        "take_offer": {"key": "looser"},
        "open_inspection": {"max_error": 0.5, "confidence": 0.9},
    }.get(name, {})


def sound_request(operation, real):
    """The shape of each field, and a plain value for each that is required, by where they are sent."""
    shapes, given = {"path": {}, "query": {}, "body": {}}, {"path": real, "query": {}, "body": {}}
    for field in (field for field in operation["parameters"] if field["in"] != "header"):
        shapes[field["in"]][field["name"]] = field["schema"]
        if field["in"] == "query" and field["required"]:
            given["query"][field["name"]] = real.get(field["name"]) or plain(field["name"], field["schema"])
    for media in operation.get("requestBody", {}).get("content", {}).values():
        body = media["schema"]
        body = SCHEMA["components"]["schemas"][body["$ref"].split("/")[-1]] if "$ref" in body else body
        shapes["body"] = body["properties"]
        given["body"] = {name: plain(name, shapes["body"][name]) for name in body.get("required", ())}
        given["body"] |= sound_body(operation["operationId"], real)
        if "action" in given["body"]:  # An adjustment has to change something.
            given["body"]["value"] = "1 USD"
    return shapes, given


def one_awkward_value_each(operation, real):
    """Otherwise sound requests. Random ones seldom get past the first check with such a value."""
    shapes, given = sound_request(operation, real)
    for place, fields in shapes.items():
        for name, shape in fields.items():
            for value in awkward(shape):
                yield f"{name}={value!r:.20}", given | {place: given[place] | {name: value}}


def ask(client, path, method, sent):
    """Send a request, read the whole reply, and undo what it did."""
    url = path.format_map({name: quote(str(value)) for name, value in sent["path"].items()})
    url += "?" + urlencode(sent["query"])
    with transaction.atomic():
        if "multipart/form-data" in SCHEMA["paths"][path][method].get("requestBody", {}).get("content", ()):
            reply = client.post(url, sent["body"] | {"file": SimpleUploadedFile("a.csv", b"id,gold\na,$5")})
        else:
            reply = client.generic(method.upper(), url, json.dumps(sent["body"]), "application/json")
        reply.body = reply.getvalue()
        transaction.set_rollback(True)
    return reply


UNREADY = {"take_offer": 409}  # It reaches its own code, which needs an inspection that has failed.


def test_a_sound_request_to_each_route_succeeds(cast, offline):
    """So the other requests here reach the routes' own code, and are not all turned away with a 404."""
    client, known, faults = cast.api(), things(cast), []
    for name, (path, method) in OPERATIONS.items():
        operation = SCHEMA["paths"][path][method]
        _, sent = sound_request(operation, known(path))
        reply = ask(client, path, method, sent)
        if reply.status_code not in operation["responses"] and reply.status_code != UNREADY.get(name):
            faults.append(f"{name}: {reply.status_code} {reply.body!r:.200}")
    assert not faults, "\n".join(faults)


@pytest.mark.slow
def test_no_awkward_value_in_any_field_gets_a_500(cast, offline):
    client, known, crashes = cast.api(), things(cast), []
    client.raise_request_exception = False
    for path, method in OPERATIONS.values():
        for what, sent in one_awkward_value_each(SCHEMA["paths"][path][method], known(path)):
            reply = ask(client, path, method, sent)
            if reply.status_code >= 500:
                crashes.append(f"{method} {path} {what}: {reply.exc_info[1]!r:.100}")
    assert not crashes, "\n".join(crashes)


def test_each_operation_has_a_name_of_its_own():
    assert len(OPERATIONS) == sum(map(len, SCHEMA["paths"].values()))


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/api/v1/nothing", 404),
        ("POST", "/api/v2/projects", 404),
        ("GET", "/api/v1/projects/", 404),
        ("DELETE", "/api/v1/projects", 405),
        ("POST", "/api/v1/openapi.json", 405),
        ("GET", "/api/v1/projects", 401),
    ],
)
def test_a_wrong_path_or_method_gets_json(client, db, method, path, status):
    client.handler.enforce_csrf_checks = True
    reply = client.generic(method, path, headers={"Accept": "text/html"})
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    assert ("Allow" in reply) == (status == 405)


def test_the_reference_has_every_route_and_needs_no_other_host(client, db):
    reply = client.get("/api/v1/", follow=True)
    assert "default-src 'none'" in reply["Content-Security-Policy"]
    assert all(path.removeprefix("/api/v1") in reply.text for path in SCHEMA["paths"])
    links = set(re.findall(r'(?:href|src)="([^"]*)"', reply.text))
    assert all(re.match("#|/(?!/)", link) for link in links)
    assert all(f'id="{link[1:]}"' in reply.text for link in links if link[0] == "#")


def test_the_manual_lists_every_route(settings):
    manual = (settings.ASSETS / "docs/reference/api.md").read_text()
    routes = [f"`{method.upper()} {path.removeprefix('/api/v1')}`" for path, method in OPERATIONS.values()]
    assert [route for route in routes if route not in manual] == []
