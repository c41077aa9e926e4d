"""A program written against a release keeps working: what it could use may only grow."""

import re
from functools import cache

import pytest

from tests.release.kept import RELEASES, load, losses
from tests.release.surface import surface
from tests.servers import ROOT

WORDING = {"description", "summary", "title", "examples", "tags"}
# Each has its upgrade step in CHANGELOG.md.
ANNOUNCED = {
    "ProjectOut.properties.currency.type is gone",
    "extraction:extract.threshold.default was 0.9, and is None",
    "extraction.pipeline:Pipeline.of.threshold.default was 0.9, and is None",
    "extraction.labels:Conventions.currency.default was 'USD', and is None",
}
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


def sent_components(schema):
    """The names of the components that requests are made of."""
    operations = [operation for methods in schema["paths"].values() for operation in methods.values()]
    pending, found = [[(o.get("requestBody"), o.get("parameters")) for o in operations]], set()
    while pending:
        for name in set(re.findall(r"#/components/schemas/(\w+)", str(pending.pop()))) - found:
            found.add(name)
            pending.append(schema["components"]["schemas"][name])
    return found


def openapi_breaks(old, new):
    yield from schema_breaks(old["paths"], new["paths"], "paths", sent=True)
    sent = sent_components(old)
    for name, component in old["components"]["schemas"].items():
        yield from schema_breaks(component, new["components"]["schemas"].get(name), name, sent=name in sent)


def test_the_openapi_schema_only_grows(released):
    assert set(openapi_breaks(released["openapi"], current()["openapi"])) <= ANNOUNCED


@pytest.mark.parametrize(
    "change",
    [
        lambda paths, _: paths["/api/v1/projects"]["get"].update(operationId="another"),
        lambda paths, _: paths["/api/v1/projects"]["post"]["responses"].pop("201"),
        lambda paths, _: paths["/api/v1/projects"]["get"]["parameters"].append(
            {"name": "a", "required": True}
        ),
        lambda _, components: components.pop("ItemOut"),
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


def test_the_pages_keep_their_addresses(released):
    assert set(released["pages"]) - set(current()["pages"]) == set()


@pytest.mark.parametrize("kind", ["commands", "python"])
def test_each_call_still_takes_its_arguments_and_needs_no_more(released, kind):
    for name, arguments in released[kind].items():
        now = current()[kind][name]
        for argument, described in arguments.items():
            assert set(described.pop("choices", ())) <= set(now[argument].get("choices", ())), (
                name,
                argument,
            )
            if described["needed"]:  # It may become optional.
                del described["needed"]
        assert set(losses(arguments, now, name)) <= ANNOUNCED
        assert [argument for argument in now.keys() - arguments.keys() if now[argument]["needed"]] == []


@pytest.mark.parametrize("page", ["README.md", "docs/reference/python.md", "docs/reference/cane.md"])
def test_the_python_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)
    examples = [example for example in examples if "from extraction" in example]
    assert examples
    for example in examples:
        exec(example, {})
