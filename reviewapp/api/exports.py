from typing import Annotated

from django.http import StreamingHttpResponse
from ninja import Field, Router

from reviewapp.api.schemas import Id
from reviewapp.exports.downloads import download
from reviewapp.exports.predictions import predictions
from reviewapp.exports.results import download_results
from reviewapp.projects.access import AUDIT, Request, project_for

router = Router()

Labels = Annotated[str, Field(description="Write only these, with commas between them.")]


@router.get("/projects/{slug}/exports/records", response={200: None})
def export_records(
    request: Request, slug: str, format: str = "jsonl", labels: Labels = "", finished: bool = False
) -> StreamingHttpResponse:
    """Every document, with its automatically accepted and verified spans.

    With `finished`, only those with nothing left to decide.
    """
    project = project_for(request.user, AUDIT, slug=slug)
    return download_results(request, project, "records", format, labels, finished=finished)


@router.get("/projects/{slug}/exports/eval", response={200: None})
def export_eval_set(
    request: Request, slug: str, format: str = "jsonl", labels: Labels = ""
) -> StreamingHttpResponse:
    """People's decisions only."""
    project = project_for(request.user, AUDIT, slug=slug)
    return download_results(request, project, "eval", format, labels)


@router.get("/projects/{slug}/exports/predictions", response={200: None})
def export_predictions(
    request: Request, slug: str, run: Id | None = None, format: str = "jsonl", labels: Labels = ""
) -> StreamingHttpResponse:
    """What a run predicted, untouched by people. By default, each document's latest run."""
    project = project_for(request.user, AUDIT, slug=slug)
    return download(project, request.user, "predictions", predictions(project, run), format, labels)
