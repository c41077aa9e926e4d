"""What a schema may say, and that records come back from their cells as they went in."""

from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field

from extraction.errors import InputError
from extraction.labels import Label
from extraction.records.cells import cells_of, record_of
from extraction.records.rows import paired
from extraction.records.schema import Schema


class Role(Enum):
    TENANT = "tenant"
    LANDLORD = "landlord"


class Tax(BaseModel):
    rate: float = Field(ge=0, le=100)


class Party(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str = Field(pattern="^[A-Z]")
    role: Role | None = Field(None, description="Which side it is on.")
    taxes: list[Tax] = []


class Lease(BaseModel):
    kind: Literal["lease"]
    signed: date | None
    filed: datetime | None = None
    rent: Decimal
    floors: list[int]
    uses: set[Literal["office", "store"]]
    surety: Party | None
    parties: list[Party] = Field(min_length=1)


SCHEMA = Schema.from_json(Lease.model_json_schema())
_party = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["Acme", "Bolt/Co", "Mega"]),
        "role": st.sampled_from(["tenant", "landlord", None]),
        "taxes": st.lists(st.fixed_dictionaries({"rate": st.floats(0.001, 100) | st.just(0)}), max_size=3),
    }
)
records = st.fixed_dictionaries(
    {
        "kind": st.just("lease"),
        "signed": st.none() | st.dates().map(date.isoformat),
        "filed": st.none(),
        "rent": st.integers(-(10**12), 10**12).map(lambda cents: cents / 100),
        "floors": st.lists(st.integers(-2, 2), max_size=12),
        "uses": st.lists(st.sampled_from(["office", "store"]), unique=True),
        "surety": st.none() | _party,
        "parties": st.lists(_party, min_size=1, max_size=3),
    }
)


def test_a_pydantic_model_gives_a_label_for_each_field():
    labels = SCHEMA.labels
    assert [
        labels[name].value_type for name in ("kind", "signed", "filed", "rent", "floors", "floors[3]")
    ] == [*("choice", "date", "", "number", "table", "integer")]
    assert (labels["uses"].field, labels["uses"].choices) == ("many", ("office", "store"))
    assert labels["parties[0].role"].description == "Which side it is on."
    assert [labels[name].required for name in ("rent", "signed", "parties[].taxes[].rate")] == [
        True,
        False,
        True,
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(records)
def test_a_record_comes_back_from_its_cells(record):
    SCHEMA.check_fit(record)
    back = record_of(SCHEMA, cells_of(SCHEMA, record)).data
    assert back == record
    assert jsonschema_rs.is_valid(Lease.model_json_schema(), back)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ({"type": ["string", "boolean"]}, "/properties/x has the type boolean or string"),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, "/properties/x may be of several types"),
        (
            {"type": "object", "additionalProperties": {"type": "string"}},
            "/properties/x has keys that are not fixed",
        ),
        (
            {"type": "array", "items": {"type": "array", "items": {"type": "string"}}},
            "/properties/x/items is a list",
        ),
        ({"type": "array"}, "/properties/x/items must be an object"),
        ({"$ref": "#"}, "/properties/x contains itself"),
        ({"$ref": "https://example.com/a.json"}, '/properties/x has a "$ref" to https://example.com/a.json'),
        ({"type": "string", "not": {"$ref": "file:///etc/passwd"}}, '/properties/x has "not"'),
        ({"type": "string", "x-type": "colour"}, '/properties/x has an "x-type"'),
        ({"type": "string", "enum": []}, '/properties/x has an "enum"'),
        ({"type": "number", "minimum": "one"}, "/properties/x/minimum is malformed"),
        ({"type": "string", "pattern": "("}, "/properties/x/pattern is malformed"),
        ({}, '/properties/x has no "type"'),
        (True, "/properties/x must be an object"),
    ],
)
def test_what_cannot_be_served_is_refused_by_its_path(field, cause):
    with pytest.raises(InputError) as refusal:
        Schema.from_json({"type": "object", "properties": {"x": field}})
    assert cause in str(refusal.value)


def test_a_schema_past_its_limits_is_refused_at_once():
    deep = {"type": "string"}
    for _ in range(9):
        deep = {"properties": {"a": deep}}
    doubling = {
        f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcdefgh"}} for n in range(7)
    }
    for schema, cause in (
        (deep, "more than 8 deep"),
        ({"properties": {f"f{n}": {"type": "string"} for n in range(501)}}, "at most 500 fields"),
        ({"$defs": doubling | {"d7": {"type": "string"}}, "$ref": "#/$defs/d0"}, "at most 500 fields"),
        ({"properties": {"a": {"type": "string", "description": "x" * 500_000}}}, "at most 500,000 bytes"),
        (
            {"properties": {"a.b": {"type": "string"}, "a": {"properties": {"b": {"type": "string"}}}}},
            "two fields",
        ),
    ):
        with pytest.raises(InputError, match=cause):
            Schema.from_json(schema)


def test_an_example_gives_a_schema_that_it_fits():
    example = {
        "n": 1,
        "on": "2027-05-03",
        "ok": False,
        "none": None,
        "tags": [],
        "rows": [{"a": "x"}, {"b": 2.5}],
    }
    schema = Schema.from_example(example)
    schema.check_fit(example)
    assert {name: label.value_type for name, label in schema.labels.items()} == {
        **{"n": "number", "on": "date", "ok": "boolean", "none": "", "tags": ""},
        **{"rows": "table", "rows[].a": "", "rows[].b": "number"},
    }


def test_labels_give_a_schema_that_gives_them_back():
    labels = [Label("No.", "Its number.", field="one", required=True), Label("Day", "", "date", field="many")]
    written = Schema.from_labels([*labels, Label("Drug")]).as_json()
    assert list(Schema.from_json(written).labels.values()) == labels


def test_rows_are_paired_by_their_values_at_every_depth():
    old = [("a[0].x", "one"), ("a[1].x", "two"), ("a[1].b[0].y", "p"), ("a[1].b[1].y", "q")]
    new = [("a[0].x", "Two"), ("a[0].b[0].y", "q"), ("a[1].x", "three"), ("z", "1")]
    names = {"a[0].x": "a[1].x", "a[0].b[0].y": "a[1].b[1].y", "a[1].x": "a[2].x", "z": "z"}
    assert paired(new, old) == names
    assert paired(new, old, free=["a[0]"]) == names | {"a[1].x": "a[0].x"}
