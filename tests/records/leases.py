"""A schema as Pydantic writes one, with a document and its record."""

import json
from copy import deepcopy

import jsonschema_rs

P = "/api/v1/projects/deals"
PARTY = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "role": {"enum": ["tenant", "landlord"], "type": "string"}},
    "required": ["name", "role"],
}
SCHEMA = {
    "$defs": {"Party": PARTY},
    "title": "Lease",
    "type": "object",
    "properties": {
        "law": {"anyOf": [{"type": "string"}, {"type": "null"}], "description": "Whose law applies."},
        "capped": {"type": "boolean"},
        "signed": {"type": "string", "format": "date"},
        "rent": {
            "type": "object",
            "properties": {name: {"type": ["number", "null"]} for name in ("net", "tax", "total")},
        },
        "uses": {"type": "array", "items": {"type": "string"}},
        "parties": {"type": "array", "items": {"$ref": "#/$defs/Party"}},
    },
    "required": ["law", "capped", "signed", "parties"],
}
TEXT = (
    "On 3 May 2027 Acme Ltd rents from Bolt plc, with Cora Inc as its surety, an office and a store.\n"
    "Net 100.10, tax 20.20, total 120.30, not 130.30. The laws of Ohio apply, and not those of Texas."
)
RECORD = {
    "law": "Ohio",
    "capped": False,
    "signed": "2027-05-03",
    "rent": {"net": 100.1, "tax": 20.2, "total": 120.3},
    "uses": ["store", "office"],
    "parties": [{"name": "Acme Ltd", "role": "tenant"}, {"name": "Bolt plc", "role": "landlord"}],
}
CORA = {"name": "Cora Inc", "role": "tenant"}


def changed(**values):
    return deepcopy(RECORD) | values


def pointers(value, at=""):
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return [pointer for key, own in members for pointer in pointers(own, f"{at}/{key}")]
    return [at]


def line(record=RECORD, id="a", confidence=0.99, **evidence):
    sure = {pointer: {"confidence": confidence} for pointer in pointers(record)}
    return {
        "id": id,
        "text": f"{TEXT} {id}",
        "record": record,
        "evidence": sure | evidence.get("evidence", {}),
    }


def send(cast, method, path, body=None, user=None):
    path = path if path.startswith("/api/") else P + path
    return cast.api(user).generic(method, path, json.dumps(body) if body else "", "application/json")


def declare(cast, *checks, schema=SCHEMA):
    """The project then has the schema's fields, and no other label."""
    reply = send(cast, "PUT", "/schema", schema | ({"x-checks": list(checks)} if checks else {}))
    assert reply.status_code == 202, reply.text
    cast.project.labels.filter(field="").delete()
    return cast.outcome(reply)


def document(cast, id="a"):
    return send(cast, "GET", f"/documents/{id}").json()


def waiting(cast, id="a"):
    return {
        pointer for pointer, own in document(cast, id)["evidence"].items() if own["status"] == "needs_review"
    }


def exported(cast, path="/exports/records", schema=SCHEMA):
    """Whatever record comes out fits the schema."""
    lines = [json.loads(one) for one in cast.api().get(P + path).getvalue().splitlines()]
    for one in lines:
        assert one["record"] is None or jsonschema_rs.is_valid(schema, one["record"]), one["record"]
    return lines


def finished(cast):
    return {one["id"]: one["record"] for one in exported(cast, "/exports/records?finished=true")}


def approve(cast, record=None, id="a", user=None, **more):
    return send(cast, "POST", "/approvals", {"document_id": id, "record": record, **more}, user)


def undo(cast, reply):
    undone = send(cast, "POST", f"/api/v1/decisions/{reply.json()['id']}/undo")
    assert undone.status_code == 200, undone.text


def cell(cast, name, id="a"):
    [found] = (x for x in document(cast, id)["cells"] if x["label"] == name and x["status"] != "rejected")
    return found


def decide(cast, name, action, id="a", **more):
    return send(
        cast, "POST", f"/api/v1/spans/{cell(cast, name, id)['id']}/decision", {"action": action, **more}
    )
