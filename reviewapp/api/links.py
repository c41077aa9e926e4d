"""Links between spans, attributes of spans, and their definitions."""

from typing import Any, Literal

from ninja import Field, Router, Schema, Status
from pydantic import StrictBool

from extraction.links import LinkType
from reviewapp.api.operations import key_of
from reviewapp.api.schemas import Body, Id, Word
from reviewapp.operations import lifecycle
from reviewapp.projects import link_kinds
from reviewapp.projects.access import DECIDE, MANAGE, READ, Request, project_for
from reviewapp.projects.models import Project
from reviewapp.review import connections
from reviewapp.review.journal import Context
from reviewapp.runs.operations import REDEFINE

router = Router()

Kind = Literal["yes_no", "choice", "text"]


class Ends(Body):
    sources: list[Word] = Field(alias="from", description="The labels that it may start from.")
    targets: list[Word] = Field(alias="to", description="The labels that it may lead to.")


class AttributeSettings(Body):
    label: Word
    kind: Kind = "yes_no"
    choices: list[Word] = []


class Definitions(Schema):
    relation_types: list[dict[str, Any]] = Field(description="Each has `name`, `from` and `to`.")
    attributes: list[dict[str, Any]] = Field(description="Each has `label`, `name`, `kind` and `choices`.")


class LinkAnswer(Body):
    source: Id = Field(alias="from", description="A span's id.")
    target: Id = Field(alias="to")
    label: Word
    joined: bool = Field(True, description="False rejects the link.")
    instead_of: Id | None = Field(None, description="The id of a link that this one corrects.")


class AttributeValues(Body):
    attributes: dict[Word, StrictBool | Word | None] = Field({}, description="Null takes one away.")


class Decided(Schema):
    decision_id: int = Field(description="By which it is undone.")


def _definitions(project: Project) -> dict[str, Any]:
    kinds = [{"name": x.name, "from": x.sources, "to": x.targets} for x in project.link_types.all()]
    return {
        "relation_types": kinds,
        "attributes": list(project.attributes.values("label", "name", "kind", "choices")),
    }


@router.get("/projects/{slug}/relation-types", response=Definitions)
def list_relation_types(request: Request, slug: str) -> Any:
    """The kinds of link, and the attributes."""
    return _definitions(project_for(request.user, READ, slug=slug))


@router.put("/projects/{slug}/relation-types/{text:name}", response=Definitions)
def save_relation_type(request: Request, slug: str, name: str, body: Ends) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    kind = LinkType(name, tuple(body.sources), tuple(body.targets))
    link_kinds.save_link_type(project=project, user=request.user, kind=kind)
    lifecycle.wait_for_all(project, REDEFINE)
    return _definitions(project)


@router.delete("/projects/{slug}/relation-types/{text:name}", response={204: None})
def remove_relation_type(request: Request, slug: str, name: str) -> Any:
    """Its links leave the records until a kind of that name is saved again."""
    project = project_for(request.user, MANAGE, slug=slug)
    link_kinds.remove_link_type(project=project, user=request.user, name=name)
    lifecycle.wait_for_all(project, REDEFINE)
    return Status(204, None)


@router.put("/projects/{slug}/attributes/{text:name}", response=Definitions)
def save_attribute(request: Request, slug: str, name: str, body: AttributeSettings) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    link_kinds.save_attribute(project=project, user=request.user, name=name, **body.model_dump())
    lifecycle.wait_for_all(project, REDEFINE)
    return _definitions(project)


@router.delete("/projects/{slug}/attributes/{text:name}", response={204: None})
def remove_attribute(request: Request, slug: str, name: str, label: Word | None = None) -> Any:
    """Of one label, or of all. Its values leave the records until it is saved again."""
    project = project_for(request.user, MANAGE, slug=slug)
    link_kinds.remove_attribute(project=project, user=request.user, label=label, name=name)
    lifecycle.wait_for_all(project, REDEFINE)
    return Status(204, None)


@router.post("/projects/{slug}/relations", response=Decided)
def decide_relation(request: Request, slug: str, body: LinkAnswer) -> Any:
    """Draws, verifies, corrects or rejects a link. It takes an `Idempotency-Key`."""
    project, context = project_for(request.user, DECIDE, slug=slug), Context(key_of(request))
    made = connections.decide_link(project=project, user=request.user, context=context, **body.model_dump())
    return {"decision_id": made.id}


@router.patch("/projects/{slug}/spans/{span_id}/attributes", response=Decided)
def describe_span(request: Request, slug: str, span_id: Id, body: AttributeValues) -> Any:
    """Sets the attributes that are given, and no others. It takes an `Idempotency-Key`."""
    project, context = project_for(request.user, DECIDE, slug=slug), Context(key_of(request))
    made = connections.describe_span(
        project=project, user=request.user, span_id=span_id, values=body.attributes, context=context
    )
    return {"decision_id": made.id}
