"""A program written against a release keeps working: what it could use may only grow."""

import re
from functools import cache

import pytest
from django.urls import reverse

from tests.release.kept import RELEASES, load, losses
from tests.release.surface import surface
from tests.servers import ROOT

WORDING = {"description", "summary", "title", "examples", "tags", "operationId"}
# Each has its upgrade step in CHANGELOG.md.
ANNOUNCED = (
    ".properties.currency.type is gone",
    "extraction:extract.threshold.default was 0.9, and is None",
    "extraction.pipeline:Pipeline.of.threshold.default was 0.9, and is None",
    "extraction.labels:Conventions.currency.default was 'USD', and is None",
)
current = cache(surface)


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def released(request):
    return load(request.param, "surface")


def schema_breaks(old, new, place, *, sent):
    """What a client generated from `old` would trip over. `sent` says that the client sends this part."""
    if isinstance(old, list) and isinstance(new, list):
        for member in old:
            if all(any(schema_breaks(member, other, place, sent=sent)) for other in new):
                yield f"{place} no longer has {member!r:.200}"
    elif isinstance(old, dict) and isinstance(new, dict):
        named = place.endswith(".properties")  # Its keys are the names of fields.
        if sent and not named:
            if "anyOf" in new and "anyOf" not in old:  # It takes more than it did.
                old = {"anyOf": [{key: value for key, value in old.items() if key != "default"}]}
            yield from (f"{place} now needs {name}" for name in _needs(new) - _needs(old))
        for key in old if named else old.keys() - WORDING - ({"required"} if sent else set()):
            if key not in new:
                yield f"{place}.{key} is gone"
            else:
                yield from schema_breaks(
                    old[key], new[key], f"{place}.{key}", sent=sent and key != "responses"
                )
    elif old != new:
        yield f"{place} was {old!r}, and is {new!r}"


def _needs(part):
    required = part.get("required") or []
    parameters = {parameter["name"] for parameter in part.get("parameters", []) if parameter.get("required")}
    return parameters | set(required if isinstance(required, list) else ["a value"])


def inlined(part, components, depth=0):
    """With each reference replaced by what it names, since the names of schemas are no promise."""
    if isinstance(part, list):
        return [inlined(member, components, depth) for member in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        named = components[part["$ref"].rpartition("/")[2]]
        return inlined(named, components, depth + 1) if depth < 8 else {}
    return {key: inlined(value, components, depth) for key, value in part.items()}


def openapi_breaks(old, new):
    before, after = (inlined(schema["paths"], schema["components"]["schemas"]) for schema in (old, new))
    return schema_breaks(before, after, "paths", sent=True)


def unannounced(breaks):
    return [one for one in breaks if not one.endswith(ANNOUNCED)]


def test_the_openapi_schema_only_grows(released):
    assert unannounced(openapi_breaks(released["openapi"], current()["openapi"])) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda paths, _: paths["/api/v1/projects"]["post"]["responses"].pop("201"),
        lambda paths, _: paths["/api/v1/projects"]["get"]["parameters"].append(
            {"name": "a", "required": True}
        ),
        lambda _, components: components["ItemOut"]["properties"].pop("kind"),
        lambda _, components: components["ItemOut"]["required"].remove("id"),
        lambda _, components: components["NewProject"]["required"].append("name"),
        lambda _, components: components["NamedLabel"]["properties"].pop("description"),
        lambda _, components: components["VerdictIn"]["properties"]["action"]["enum"].pop(),
    ],
)
def test_each_kind_of_break_would_be_seen(change):
    old, new = (load(RELEASES[0], "surface")["openapi"] for _ in range(2))
    change(new["paths"], new["components"]["schemas"])
    assert any(openapi_breaks(old, new))


def test_the_review_page_keeps_its_address():
    assert reverse("review", args=["deals"]) == "/projects/deals/review/"


@pytest.mark.parametrize("kind", ["commands", "python"])
def test_each_call_still_takes_its_arguments_and_needs_no_more(released, kind):
    for name, arguments in released[kind].items():
        now = current()[kind][name]
        for argument, described in arguments.items():
            assert set(described.pop("choices", ())) <= set(now[argument].get("choices", ())), (
                name,
                argument,
            )
            described.pop("place", None)  # The manual's examples hold the positions that it shows.
            if described["needed"]:  # It may become optional.
                del described["needed"]
        assert unannounced(losses(arguments, now, name)) == []
        assert [argument for argument in now.keys() - arguments.keys() if now[argument]["needed"]] == []


@pytest.mark.parametrize("page", ["README.md", "docs/reference/python.md", "docs/reference/cane.md"])
def test_the_python_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)
    examples = [example for example in examples if "from extraction" in example]
    assert examples
    for example in examples:
        exec(example, {})
