"""Quality figures, evaluation, the policy and the call log. SciPy is imported on first use."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema
from pydantic import ConfigDict

from reviewapp.api.operations import (
    MAY_START,
    STARTS,
    OperationStarted,
    accepted,
    key_of,
    reply_of,
)
from reviewapp.audit.chain import log_access
from reviewapp.operations.lifecycle import start
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.quality import drawing, following, summaries
from reviewapp.quality.evaluation.link_scores import link_scores
from reviewapp.runs import rerouting
from reviewapp.runs.calls import log as call_log
from reviewapp.runs.router import REROUTE, router_of

router = Router()
Id = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Object = dict[str, Any]


class Estimate(Schema):
    """A share with its 95% interval. With too little data there is no number."""

    value: float | None
    low: float | None
    high: float | None
    count: int


class Recall(Estimate):
    documents: int


class Acceptance(Schema):
    share: float | None
    error: Estimate
    records_error: Estimate
    spot_checks_wrong: int
    labels: list[Object]


class PolicyOut(Schema):
    version: int
    threshold: float
    set_by_hand: bool
    score: Literal["raw", "calibrated", "learned"]
    certified: bool
    max_error: float | None
    confidence: float | None
    suspension: str
    spot_check_rate: float
    document_check_rate: float
    certificate: Object | None


class Unreviewed(Schema):
    """About the answers that stand accepted unseen at the time of the request."""

    count: int
    at_most_wrong: int | None = Field(description="At 95% confidence. Null if nothing can be said.")
    checks_needed: int = Field(description="To show that they hold the project's `max_error`. 0 if they do.")


class Figures(Schema):
    """In a large project, all but `counts`, `unreviewed` and `policy` are null until a worker has made
    them."""

    counts: dict[str, int]
    unreviewed: Unreviewed
    policy: PolicyOut
    as_of: datetime | None
    stale: bool
    sampled: bool = False
    acceptance: Acceptance | None = None
    whole_records: Estimate | None = Field(
        None, description="Documents with no wrong answer among those unseen."
    )
    recall: Recall | None = None
    calibration: Object | None = None
    confidence: Object | None = None
    pace: Object | None = None
    calls: Object | None = None
    agreement: list[Object] | None = None


class Target(Schema):
    max_error: float = Field(ge=0.0001, lt=1, examples=[0.02])
    confidence: float = Field(0.95, ge=0.5, lt=1)


class PolicyIn(Target):
    model_config = ConfigDict(extra="forbid")

    release: bool = Field(True, description="Also accept the waiting items that it covers.")


class Point(Schema):
    threshold: float
    coverage: float
    error: float | None
    upper: float
    decisions: int


class Outcome(Schema):
    certified: bool
    max_error: float
    confidence: float
    score: Literal["raw", "calibrated", "learned"]
    evidence: int = Field(description="The decisions that were tested.")
    threshold: float | None = None
    coverage: float | None = None
    release_from: float | None = None
    documents: int | None = Field(None, description="Those that the evidence comes from.")
    reach: Object | None = Field(None, description="Null: trust covers documents of any length.")
    labels: list[str] | None = Field(None, description="Those that are covered.")
    to_return: int | None = Field(None, description="Accepted spans that it does not cover.")
    to_release: int | None = Field(None, description="Waiting spans that it accepts.")
    estimated: bool | None = Field(None, description="Whether those two counts come from a sample.")
    returned: int | None = Field(None, description="Accepted spans that went back to review.")
    releasing: bool | None = Field(None, description="Whether waiting items were accepted too.")
    version: int | None = None
    decisions_needed: int | None = None
    available: int | None = Field(None, description="How many of those today's undecided spans can supply.")
    queued: int | None = None
    promising: bool | None = Field(None, description="False if every threshold errs too often so far.")
    trade_off: list[Point]


class ReroutePreview(Schema):
    to_return: int = Field(description="Accepted spans that would go back to review.")
    to_release: int = Field(description="Waiting spans that would be accepted.")
    estimated: bool = Field(description="Whether the counts come from a sample.")


class Draw(Schema):
    size: int = Field(ge=1, le=1000)


class ScopeIn(Schema):
    run: Id | None = Field(None, description="By default, the latest run over each document.")
    engine: Name = ""
    dataset: Id | None = Field(None, description="By default, the latest decisions.")
    split: Literal["", "train", "dev", "test"] = ""
    complete: bool = Field(False, description="Only documents that were read in full.")


class Scores(Schema):
    precision: float | None
    recall: float | None
    f1: float | None
    matched: int


class LabelReport(Schema):
    gold: int
    predicted: int
    exact: Scores
    overlap: Scores
    start_accuracy: float | None
    end_accuracy: float | None
    value_accuracy: float | None
    intervals: dict[str, list[float] | None]
    errors: dict[str, int]


class Shares(Scores):
    gold: int
    predicted: int


class FieldScores(Shares):
    right: int
    wrong: int
    invented: int
    missed: int
    interval: list[float] | None = Field(description="Of F1, at 95%.")


class FieldsReport(FieldScores):
    labels: dict[str, FieldScores]


class FieldGain(FieldScores):
    baseline: FieldScores
    gain: Estimate = Field(description="In F1. The interval is paired by document.")


class ValueChange(Schema):
    id: str
    path: str = Field(description="A JSON Pointer.")
    expected: Any
    before: Any
    after: Any


class FieldsComparison(FieldGain):
    labels: dict[str, FieldGain]
    better: list[ValueChange]
    worse: list[ValueChange]


class Report(LabelReport):
    documents: int
    left_out: int = Field(description="Gold documents that are not scored, as a run did not go over them.")
    partly_read: int
    unjudged: int
    labels: dict[str, LabelReport]
    relations: Object | None = Field(
        None, description="Among all decided links. Only with no run or dataset."
    )
    fields: FieldsReport | None = Field(None, description="By value. Only in a project with fields.")
    other_labels: Shares | None = Field(
        None, description="The exact scores of its labels that are no fields."
    )


class ComparisonOut(Schema):
    before: Report
    after: Report
    exact_f1_gain: Estimate
    better: int = Field(description="Spans, by their places.")
    worse: int = Field(description="Spans, by their places.")
    fields: FieldsComparison | None = Field(None, description="By value. Only in a project with fields.")


class RunOut(Schema):
    id: int
    engines: Object
    model: str | None = Field(None, description="The name that imported predictions were given.")
    created_at: datetime


@router.get("/projects/{slug}/quality", response=Figures)
def quality(request: Request, slug: str) -> Object:
    """The dashboard's figures."""
    return summaries.figures(project_for(request.user, AUDIT, slug=slug))


@router.post("/projects/{slug}/quality/document-checks", response=dict[str, int])
def draw_documents(request: Request, slug: str, body: Draw) -> dict[str, int]:
    """Queue random documents to be read in full, for the recall."""
    project = project_for(request.user, MANAGE, slug=slug)
    return {"queued": drawing.queue_documents(project=project, user=request.user, size=body.size)}


@router.post("/projects/{slug}/quality/span-checks", response=dict[str, int])
def draw_checks(request: Request, slug: str) -> dict[str, int]:
    """Queue the random checks that the statement of error needs. Asking again adds none."""
    project = project_for(request.user, MANAGE, slug=slug)
    return {"queued": following.deal_what_is_needed(project=project, user=request.user)}


@router.get("/projects/{slug}/policy", response=PolicyOut)
def get_policy(request: Request, slug: str) -> Object:
    return summaries.describe_policy(project_for(request.user, AUDIT, slug=slug).policy)


@router.post(
    "/projects/{slug}/policy",
    response={200: Outcome, 202: OperationStarted},
    exclude_unset=True,
    openapi_extra=MAY_START,
)
def certify_policy(request: Request, slug: str, body: PolicyIn) -> Any:
    """Certify and apply a threshold, once the accepted spans that it does not cover are back in review. If
    none can be certified, the policy stays and a random sample is queued."""
    project = project_for(request.user, MANAGE, slug=slug)
    return reply_of(
        request,
        start(
            "policy.certify", project=project, user=request.user, arguments=body.dict(), key=key_of(request)
        ),
    )


@router.post("/projects/{slug}/reroute", response={202: OperationStarted}, openapi_extra=STARTS)
def reroute(request: Request, slug: str) -> Any:
    """Routes every unsettled span again under the policy in force, in both directions."""
    project = project_for(request.user, MANAGE, slug=slug)
    return accepted(start(REROUTE, project=project, user=request.user, key=key_of(request)))


@router.get("/projects/{slug}/reroute/preview", response=ReroutePreview)
def preview_reroute(request: Request, slug: str) -> Object:
    """How many spans that would move. It changes nothing."""
    return rerouting.preview(router_of(project_for(request.user, AUDIT, slug=slug)))


@router.get("/projects/{slug}/policy/preview", response=Outcome, exclude_unset=True)
def preview_policy(request: Request, slug: str, target: Query[Target]) -> Object:
    """What could be certified, with the trade between error and workload. It changes nothing."""
    from reviewapp.quality.certificates import preview

    return preview(project_for(request.user, AUDIT, slug=slug), **target.dict()).as_json()


@router.get("/projects/{slug}/evaluation/runs", response=list[RunOut])
def runs_to_evaluate(request: Request, slug: str) -> Any:
    return project_for(request.user, AUDIT, slug=slug).runs.order_by("id")


@router.get("/projects/{slug}/evaluation", response=Report, exclude_unset=True)
def evaluate(request: Request, slug: str, scope: Query[ScopeIn]) -> Object:
    """Score predictions against people's decisions, as `spanreview evaluate --json` does."""
    from reviewapp.quality.evaluation.marks import Scope, marked
    from reviewapp.quality.evaluation.reports import report_of

    project, chosen = project_for(request.user, AUDIT, slug=slug), Scope(**scope.dict())
    links = link_scores(project) if chosen == Scope() else None
    return report_of(project, marked(project, chosen)) | ({"relations": links} if links else {})


@router.get("/projects/{slug}/evaluation/comparison", response=ComparisonOut, exclude_unset=True)
def compare(request: Request, slug: str, baseline: Id, scope: Query[ScopeIn]) -> Object:
    """Compare a run with the run `baseline`, on the documents that both went over."""
    from reviewapp.quality.evaluation.marks import Scope, marked_twice
    from reviewapp.quality.evaluation.reports import comparison_of

    project = project_for(request.user, AUDIT, slug=slug)
    before, after, left_out = marked_twice(project, baseline, Scope(**scope.dict()))
    found = comparison_of(project, before, after, left_out)
    if fields := found.get("fields"):
        quoted = {change["id"] for change in fields["better"] + fields["worse"]}
        read = (own.line or 0 for marks in after if (own := marks.fields.document).id in quoted)
        log_access(project, request.user.username, read, "evaluation")
    return found


class ExamplesIn(Schema):
    kind: Literal[
        "start", "end", "both", "label", "spurious", "missed", "wrong", "invented", "better", "worse"
    ]
    values: bool = Field(False, description="The values of fields, and not spans.")
    label: Name = ""
    baseline: Id | None = None
    skip: Id = 0
    limit: int = Field(100, ge=1, le=1000)


@router.get("/projects/{slug}/evaluation/examples", response=list[Object])
def examples(request: Request, slug: str, wanted: Query[ExamplesIn], scope: Query[ScopeIn]) -> list[Object]:
    """The errors of one kind, a span's under `after`; or what got better or worse since `baseline`."""
    from extraction.scoring.metrics.scores import example
    from reviewapp.quality.evaluation.cases import listed_spans, listed_values
    from reviewapp.quality.evaluation.marks import Scope

    project, asked = project_for(request.user, AUDIT, slug=slug), wanted.dict()
    if asked.pop("values"):
        cases = listed_values(project, Scope(**scope.dict()), **asked)
        log_access(project, request.user.username, (case.document.line or 0 for case in cases), "evaluation")
        return [case.as_json for case in cases]
    found = listed_spans(project, Scope(**scope.dict()), **asked)
    log_access(project, request.user.username, (change.document.line or 0 for change in found), "evaluation")
    return [
        {side: m and example(c.document, m) for side, m in (("before", c.before), ("after", c.after))}
        for c in found
    ]


@router.get("/projects/{slug}/calls", response=list[Object])
def calls(
    request: Request, slug: str, validation: Name = "", before: Id | None = None, document_id: Name = ""
) -> list[Object]:
    """The latest 200 model calls whose id is under `before`."""
    project = project_for(request.user, AUDIT, slug=slug)
    return list(call_log.calls(project, validation, before, document_id)[:200])


@router.get("/projects/{slug}/calls/{int:call_id}", response=Object)
def get_call(request: Request, slug: str, call_id: Id) -> Object:
    """One call, with the `request` that was sent, the `response`, and the model's words in it (`output`)."""
    return call_log.whole_call(project_for(request.user, AUDIT, slug=slug), request.user, call_id)


_FILE = {"responses": {200: {"description": "OK", "content": {"application/x-ndjson": {}, "text/csv": {}}}}}


@router.get("/projects/{slug}/calls/export", openapi_extra=_FILE)
def export_calls(
    request: Request, slug: str, format: Literal["jsonl", "csv"] = "jsonl"
) -> StreamingHttpResponse:
    return call_log.export(project_for(request.user, AUDIT, slug=slug), request.user, format)
