"""Inspections. Each reply is current at the time of the request."""

from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from reviewapp.api.schemas import Body, Id
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.quality import inspections, offers
from reviewapp.quality.models import Inspection

router = Router()


class NewInspection(Body):
    max_error: float = Field(ge=0.0001, lt=1, examples=[0.02])
    confidence: float = Field(0.95, ge=0.5, lt=1)


class Claim(Schema):
    max_error: float
    population: int = Field(description="The spans that it covers.")
    min_confidence: float | None = Field(description="It covers no span under this.")
    without_label: str = Field(description="It covers no span of this label.")
    checks_left: int = Field(description="Until it passes, if no more are wrong.")


class OfferOut(Claim):
    key: str


class ChosenOffer(Body):
    key: str


class InspectionOut(Claim):
    id: int
    state: Literal["open", "passed", "failed", "cancelled"]
    confidence: float
    checked: int
    wrong: int
    cause: str = Field(description="Why it failed, if it was not by its sample.")
    after: int | None = Field(alias="parent_id", description="The failed one whose offer it is.")
    event: int | None = Field(description="The event of the trail that ended it.")
    created_at: datetime
    ended_at: datetime | None
    offers: list[OfferOut] = Field(description="What the sample of a failed one supports instead.")

    @staticmethod
    def resolve_offers(inspection: Inspection) -> Any:
        return offers.offers_after(inspection)


@router.post("/projects/{slug}/inspections", response={201: InspectionOut})
def open_inspection(request: Request, slug: str, body: NewInspection) -> Any:
    """Draws a random sample of the spans that stand accepted unseen. The queue deals it before all else."""
    project = project_for(request.user, MANAGE, slug=slug)
    return Status(201, inspections.open_inspection(project=project, user=request.user, **body.model_dump()))


@router.get("/projects/{slug}/inspections", response=list[InspectionOut])
def list_inspections(request: Request, slug: str) -> Any:
    """The latest 50."""
    project = project_for(request.user, AUDIT, slug=slug)
    inspections.follow(project)
    return project.inspections.order_by("-id")[:50]


@router.get("/projects/{slug}/inspections/{inspection_id}", response=InspectionOut)
def get_inspection(request: Request, slug: str, inspection_id: Id) -> Any:
    project = project_for(request.user, AUDIT, slug=slug)
    inspections.follow(project)
    return get_object_or_404(project.inspections, id=inspection_id)


@router.delete("/projects/{slug}/inspections/{inspection_id}", response=InspectionOut)
def cancel_inspection(request: Request, slug: str, inspection_id: Id) -> Any:
    """Its waiting checks leave the queue, and the decisions that were made stay."""
    inspection = get_object_or_404(project_for(request.user, MANAGE, slug=slug).inspections, id=inspection_id)
    inspections.cancel(inspection=inspection, user=request.user)
    return inspection


@router.post("/projects/{slug}/inspections/{inspection_id}/offers", response={201: InspectionOut})
def take_offer(request: Request, slug: str, inspection_id: Id, body: ChosenOffer) -> Any:
    """Goes on from a failed inspection, with a looser limit or a narrower pile. Its checks still count."""
    failed = get_object_or_404(project_for(request.user, MANAGE, slug=slug).inspections, id=inspection_id)
    return Status(201, offers.take_offer(failed=failed, user=request.user, key=body.key))
