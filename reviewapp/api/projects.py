from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from ninja import Field, Router, Schema, Status

from extraction.errors import InputError
from extraction.fields.templates import TEMPLATES
from extraction.labels import Label, default_value_type
from extraction.records.schema import Schema as RecordSchema
from reviewapp.api.schemas import Body, Share
from reviewapp.documents.originals.intake import waiting_originals
from reviewapp.operations import lifecycle
from reviewapp.projects import policies, setup
from reviewapp.projects.access import MANAGE, READ, Request, project_for, projects_of
from reviewapp.projects.counts import counts
from reviewapp.projects.lookalikes import lookalike_pairs, warning
from reviewapp.projects.models import Project
from reviewapp.projects.templates import from_template
from reviewapp.runs import batches
from reviewapp.runs.operations import REDEFINE, RERUN
from reviewapp.runs.router import REROUTE

router = Router()


class LabelSettings(Body):
    description: str = ""
    value_type: str | None = None
    patterns: list[str] = []
    terms: list[str] = []
    field: Literal["", "one", "many"] | None = Field(
        None, description="A document has one value of it, or a set. Without it, every mention is a span."
    )
    required: bool = Field(False, description="For a field: a document in which none is found is reviewed.")
    choices: list[str] = Field([], description="For a field of the type `choice`.")

    def spec(self, name: str) -> Label:
        value_type = default_value_type(name) if self.value_type is None else self.value_type
        words = (name, self.description, value_type, tuple(self.patterns), tuple(self.terms))
        return Label(*words, field=self.field or "", required=self.required, choices=tuple(self.choices))


class NamedLabel(LabelSettings):
    name: str


class Settings(Body):
    name: str = ""
    engines: list[str] | dict[str, dict[str, Any]] = ["rules"]
    threshold: Share | None = Field(
        None,
        description="Without one, the spans of a tagger, a language model or an import wait as `UNPROVEN` "
        "until random checks show that their source holds `max_error`.",
    )
    max_error: float = Field(
        0.05, ge=0.0001, lt=1, description="The share of unseen answers that may be wrong."
    )
    spot_check_rate: Share = 0.02
    document_check_rate: Share = 0
    double_review_rate: Share = 0
    hide_scores: bool = False
    keep_originals: bool = True
    date_order: Literal["", "dmy", "mdy"] = ""
    currency: str | None = Field(
        None, description="For amounts whose document does not settle it. Empty also reviews every bare `$`."
    )


class NewProject(Settings):
    slug: str
    labels: list[str | NamedLabel] = []
    record_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="A JSON Schema of its records."
    )
    example: dict[str, Any] | None = Field(None, description="One record, from which the schema is made.")
    template: Literal[*TEMPLATES] | None = None  # type: ignore[valid-type]


class Listed(Schema):
    slug: str
    name: str
    role: str
    archived_at: datetime | None


class ProjectOut(Listed):
    labels: list[str]
    label_settings: list[NamedLabel]
    engines: list[str]
    engine_options: dict[str, dict[str, Any]]
    threshold: float
    set_by_hand: bool = Field(description="A person set the threshold, so it holds for every source.")
    max_error: float
    spot_check_rate: float
    document_check_rate: float
    double_review_rate: float
    hide_scores: bool
    keep_originals: bool
    date_order: str
    currency: str | None
    certified: bool
    suspension: str
    counts: dict[str, int]
    warnings: list[str] = Field(description="About labels that look alike, such as drug and DRUG.")


class Queued(Schema):
    documents: int


def _describe(project: Project) -> dict[str, Any]:
    labels = [label.spec for label in project.labels.all()]
    # An unread file counts as one pending document, so that waiting for `pending` to reach 0 is safe.
    unread = project.jobs.filter(kind="read").count() + waiting_originals(upload__project=project).count()
    summary = counts(project.id).summary
    summary["pending"] += unread
    return (
        {name: getattr(project, name) for name in ("slug", "role", "archived_at", *setup.SETTINGS)}
        | {
            name: getattr(project.policy, name)
            for name in (*policies.RATES, "set_by_hand", "certified", "suspension")
        }
        | {"labels": [label.name for label in labels], "label_settings": list(map(asdict, labels))}
        | {"engines": list(project.engines), "engine_options": project.engines}
        | {"counts": summary}
        | {"warnings": [warning(label.name, other.name) for label, other in lookalike_pairs(project)]}
    )


@router.get("/projects", response=list[Listed])
def list_projects(request: Request) -> Any:
    return projects_of(request.user).order_by("slug")


@router.post("/projects", response={201: ProjectOut})
def create_project(request: Request, body: NewProject) -> Any:
    labels = [
        Label.named(label) if isinstance(label, str) else label.spec(label.name) for label in body.labels
    ]
    settings = body.model_dump(exclude={"labels", "record_schema", "example", "template"})
    if sum(one is not None for one in (body.record_schema, body.example, body.template)) > 1:
        raise InputError("Give one of schema, example and template.")
    if body.template:
        settings["engines"] = body.engines if "engines" in body.model_fields_set else None
        return Status(
            201, _describe(from_template(body.template, user=request.user, labels=labels, **settings))
        )
    if body.record_schema is not None:
        settings["schema"] = RecordSchema.from_json(body.record_schema)
    elif body.example is not None:
        settings["schema"] = RecordSchema.from_example(body.example)
    project = setup.create_project(user=request.user, labels=labels, **settings)
    return Status(201, _describe(project))


@router.get("/projects/{slug}", response=ProjectOut)
def get_project(request: Request, slug: str) -> Any:
    return _describe(project_for(request.user, READ, slug=slug))


@router.patch("/projects/{slug}", response=ProjectOut)
def update_project(request: Request, slug: str, body: Settings) -> Any:
    """Changes the settings that are given, and no others."""
    project = project_for(request.user, MANAGE, slug=slug)
    setup.update_project(project=project, user=request.user, **body.model_dump(exclude_unset=True))
    return _describe(project)


@router.put("/projects/{slug}/labels/{text:name}", response=ProjectOut)
def save_label(request: Request, slug: str, name: str, body: LabelSettings) -> Any:
    project = project_for(request.user, MANAGE, slug=slug)
    setup.save_label(project=project, user=request.user, label=body.spec(name))
    lifecycle.wait_for_all(project, REDEFINE)
    return _describe(project)


@router.post("/projects/{slug}/rerun", response={202: Queued})
def rerun(request: Request, slug: str) -> Any:
    """Runs the engines on every document again. No decision is overwritten."""
    project = project_for(request.user, MANAGE, slug=slug)
    return Status(202, lifecycle.wait(lifecycle.start(RERUN, project=project, user=request.user)))


@router.post("/projects/{slug}/retry", response={202: Queued})
def retry(request: Request, slug: str) -> Any:
    """Gives the documents that failed another try."""
    project = project_for(request.user, MANAGE, slug=slug)
    return Status(202, {"documents": batches.retry_failed(project=project, user=request.user)})


@router.post("/projects/{slug}/release", response={202: None})
def release(request: Request, slug: str) -> Any:
    """Accepts the waiting spans that the policy in force would accept."""
    project = project_for(request.user, MANAGE, slug=slug)
    lifecycle.start(REROUTE, project=project, user=request.user, arguments={"back": False})
    return Status(202, None)
