"""The firm that receives a project's invoices."""

from typing import Any

from ninja import Field, Router, Schema

from reviewapp.projects.access import AUDIT, MANAGE, Request, project_for
from reviewapp.runs.own_firm import setting

router = Router()


class FirmNames(Schema):
    names: list[str] = Field(description="Its names and tax numbers, as the project was told them.")


class OwnFirm(FirmNames):
    noticed: list[str] = Field(description="Those that the project has found out by itself.")


class ToldFirm(OwnFirm):
    documents: int = Field(description="How many are read again. They count as pending until then.")


@router.get("/projects/{slug}/own-firm", response=OwnFirm)
def get_own_firm(request: Request, slug: str) -> Any:
    """The names and tax numbers that are not taken for a seller's."""
    project = project_for(request.user, AUDIT, slug=slug)
    return {"names": setting.told(project), "noticed": setting.noticed(project)}


@router.put("/projects/{slug}/own-firm", response=ToldFirm)
def put_own_firm(request: Request, slug: str, body: FirmNames) -> Any:
    """Invoices whose seller or tax number waits, or is one of these, are read again. Decisions stay."""
    project = project_for(request.user, MANAGE, slug=slug)
    count = setting.tell(project=project, user=request.user, names=body.names)
    return {"names": setting.told(project), "noticed": setting.noticed(project), "documents": count}
