"""An admin edits the schema in Settings, with no JSON in sight."""

import json
from html import unescape
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from tests.records.leases import RECORD, SCHEMA, decide, declare, document, line, send

PAGES = "/projects/deals/settings/labels/"


@pytest.fixture
def cast(committing):
    declare(committing, "rent.net + rent.tax == rent.total")
    return committing


def address(**query):
    return f"{PAGES}field/?{urlencode(query)}"


def opened(cast, name):
    """What the field's form would send if nothing were touched."""
    form = cast.browser().get(address(name=name)).context["form"]
    return {field.name: field.value() for field in form if field.value()}


def post(cast, path, data):
    reply = cast.browser().post(path, data)
    cast.work()
    return "" if reply.status_code == 302 else unescape(reply.text)


def change(cast, name, **changes):
    return post(cast, address(name=name), opened(cast, name) | changes)


def fields(cast):
    return {name: (own.value_type, own.field) for name, own in schema_of(cast.project).labels.items()}


def rules(cast):
    return [check.rule for check in schema_of(cast.project).checks]


def test_saving_any_field_untouched_changes_nothing(cast):
    for name in ("law", "capped", "signed", "rent", "rent.net", "uses", "parties", "parties[].role"):
        assert change(cast, name) == ""
    assert send(cast, "GET", "/schema").json() == SCHEMA | {"x-checks": rules(cast)}


def test_groups_tables_columns_and_lists_are_added(cast):
    before = fields(cast)
    for inside, data in (
        ("", {"name": "site", "holds": "group", "members": "street\r\ncity"}),
        ("site", {"name": "rooms", "holds": "table", "members": "use"}),
        ("site.rooms", {"name": "area", "holds": "number", "is_required": "on"}),
        ("", {"name": "floors", "holds": "integer", "is_list": "on"}),
        ("", {"name": "tags", "holds": "choice", "entries": "new\nold", "is_list": "on"}),
    ):
        assert post(cast, address(**{"in": inside}), data) == ""
    assert change(cast, "floors", description="From 0.") == ""
    assert {name: own for name, own in fields(cast).items() if name not in before} == {
        "site.street": ("", "one"),
        "site.city": ("", "one"),
        "site.rooms": ("table", "many"),
        "site.rooms[].use": ("", "one"),
        "site.rooms[].area": ("number", "one"),
        "floors": ("table", "many"),
        "floors[]": ("integer", "one"),
        "tags": ("choice", "many"),
    }
    schema = schema_of(cast.project)
    assert schema.labels["site.rooms[].area"].required
    assert not list(schema.misfits(RECORD))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"name": "law", "holds": "text"}, "There is already a field law"),
        ({"name": "a[0]", "holds": "text"}, "without square brackets"),
        ({"name": "kind", "holds": "choice"}, "A choice needs its entries"),
        ({"name": "site", "holds": "table"}, "Name at least one"),
        ({"name": "lot", "holds": "text", "patterns": "lot (\\d+"}, "lot (\\d+"),
    ],
)
def test_a_bad_field_is_refused_with_its_cause(cast, data, said):
    before = fields(cast)
    assert said in post(cast, address(), data)
    assert fields(cast) == before


def test_a_guideline_and_terms_leave_the_choices_and_the_type(cast):
    assert change(cast, "parties[].role", description="Who pays.", terms="lessee") == ""
    role = cast.project.labels.get(name="parties[].role")
    assert (role.value_type, role.choices, role.terms) == ("choice", ["tenant", "landlord"], ["lessee"])
    assert schema_of(cast.project).labels[role.name].description == "Who pays."
    assert post(cast, f"{PAGES}{role.id}/", {"description": "From a label's form."}) == ""
    assert cast.project.labels.get(id=role.id).spec == role.spec


def test_a_field_that_is_no_longer_needed_may_be_missing(cast):
    assert change(cast, "capped", is_required="") == ""
    schema = schema_of(cast.project)
    assert not schema.labels["capped"].required
    assert not list(schema.misfits(RECORD | {"capped": None}))


def test_a_type_that_would_break_a_check_or_move_values_into_rows_is_refused(cast):
    assert "Remove that check first" in change(cast, "rent.net", holds="date")
    assert "under another name" in change(cast, "capped", is_list="on")


def test_a_stale_form_undoes_nothing(cast):
    law, signed, rent = (opened(cast, name) for name in ("law", "signed", "rent"))
    assert change(cast, "law", description="The first admin's.") == ""
    assert post(cast, address(**{"in": "rent"}), {"name": "fee", "holds": "number"}) == ""
    refused = post(cast, address(name="law"), law | {"is_required": "on", "terms": "Typed with care"})
    assert "Someone has changed law" in refused
    assert "Typed with care" in refused
    assert "Someone has changed rent" in post(cast, address(name="rent"), rent | {"end": "remove"})
    assert post(cast, address(name="signed"), signed | {"holds": "text"}) == ""
    labels = schema_of(cast.project).labels
    assert (labels["law"].description, "rent.fee" in labels) == ("The first admin's.", True)


def test_a_removed_field_says_what_goes_and_comes_back_with_its_decisions(cast):
    cast.upload(line())
    decide(cast, "rent.tax", "accept")
    page = cast.browser().get(address(name="rent.tax")).text
    assert "They come back" in page
    assert "rent.net + rent.tax == rent.total" in page
    assert change(cast, "rent.tax", end="remove") == ""
    assert (document(cast)["record"]["rent"], rules(cast)) == ({"net": 100.1, "total": 120.3}, [])
    assert post(cast, address(**{"in": "rent"}), {"name": "tax", "holds": "number"}) == ""
    assert document(cast)["evidence"]["/rent/tax"]["status"] == "verified"


def test_a_table_goes_with_its_last_column(cast):
    for name in ("parties[].name", "parties[].role"):
        assert change(cast, name, end="remove") == ""
    assert "parties" not in fields(cast)


def test_a_list_is_uploaded_and_outlasts_the_next_edit(cast):
    file = SimpleUploadedFile("firms.csv", b"firm,also\nAcme Ltd,Acme Limited\nBolt plc,\n")
    assert change(cast, "parties[].name", holds="choice", upload=file) == ""
    assert change(cast, "parties[].name", is_required="") == ""
    assert schema_of(cast.project).choices_of("parties[].name").entry_for("acme limited") == "Acme Ltd"
    assert "One of 2 uploaded entries" in cast.browser().get(PAGES).text
    assert "has no entries" in change(
        cast, "law", holds="choice", upload=SimpleUploadedFile("a.csv", b"firm\n")
    )
    assert fields(cast)["law"] == ("", "one")


def test_a_label_becomes_a_field_and_a_label_again_with_its_terms(cast):
    assert post(cast, PAGES, {"name": "Drug", "terms": "aspirin"}) == ""
    assert post(cast, address(label="Drug"), {"name": "Drug", "holds": "text"}) == ""
    assert fields(cast)["Drug"] == ("", "one")
    assert change(cast, "Drug", end="label") == ""
    assert cast.project.labels.values_list("field", "terms").get(name="Drug") == ("", ["aspirin"])


def test_each_common_check_writes_its_rule(committing):
    cast, number, day = committing, {"type": "number"}, {"type": "string", "format": "date"}
    row = {"type": "object", "properties": dict.fromkeys(("count", "unit price", "amount"), number)}
    own = dict.fromkeys(("net", "tax", "total"), number) | {
        "date": day,
        "due": day,
        "late": {"type": "boolean"},
    }
    declare(cast, schema={"properties": own | {"lines": {"type": "array", "items": row}}})
    for kind, chosen in {
        "sum": {"parts": ["net", "tax"], "total": "total"},
        "column": {"column": "lines[].amount", "total": "net"},
        "product": {"quantity": "lines[].count", "price": "lines[].unit price", "amount": "lines[].amount"},
        "dates": {"later": "due", "earlier": "date"},
        "needed": {"condition": "late", "value": "due"},
        "unique": {"key": ["date", "total"]},
        "usual": {"value": "late", "keys": ["date", "total"]},
    }.items():
        assert post(cast, f"{PAGES}checks/", {"add": kind} | {f"{kind}-{x}": chosen[x] for x in chosen}) == ""
    assert post(cast, f"{PAGES}checks/", {"remove": "due >= date"}) == ""
    assert rules(cast) == [
        "net + tax == total",
        "sum(lines.amount) == net",
        "lines.count * `lines.unit price` == lines.amount",
        "implies(late, present(due))",
        "unique(date, total)",
        "usual(late, date, total)",
    ]


def test_a_typed_rule_has_its_error_marked(cast):
    page = post(cast, f"{PAGES}checks/", {"add": "rule", "rule-typed": "rent.net < totl"})
    assert "rent.net < <mark>t</mark>otl" in page
    assert "At character 12: there is no field totl" in page


@pytest.mark.parametrize("given", [SCHEMA, RECORD])
@pytest.mark.parametrize("is_file", [False, True])
def test_a_project_starts_from_a_schema_or_an_example(committing, given, is_file):
    text = json.dumps(given)
    source = {"schema_file": SimpleUploadedFile("a.json", text.encode())} if is_file else {"schema": text}
    assert post(committing, "/new-project/", {"name": "Leases", "labels": ["DATE"], **source}) == ""
    labels = Project.objects.get(slug="leases").labels
    assert labels.get(name="capped").value_type == "boolean"
    assert (labels.filter(name="parties[].role").count(), labels.filter(field="").count()) == (1, 0)


def test_a_project_is_not_made_from_bad_json(committing):
    assert "Line 1, character 2" in post(committing, "/new-project/", {"name": "Leases", "schema": "{law}"})
    bad = json.dumps({"properties": {"a": {"type": "string", "not": {}}}})
    assert "/properties/a" in post(committing, "/new-project/", {"name": "Leases", "schema": bad})
