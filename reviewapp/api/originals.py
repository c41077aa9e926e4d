"""A document's file and its pages. The document's id comes last in each path, since it may hold slashes."""

from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Field, Router, Schema

from reviewapp.documents.originals.boxes import layout_of
from reviewapp.documents.originals.downloads import download, opened_page
from reviewapp.documents.originals.pictures import page_jpeg
from reviewapp.documents.texts import document_named
from reviewapp.projects.access import READ, Request, project_for

router = Router()

PageNumber = Annotated[int, Field(ge=1, lt=2**31)]


class WordOut(Schema):
    start: int
    end: int
    line: int
    left: float
    top: float
    right: float
    bottom: float


class PageOut(Schema):
    number: int
    start: int
    end: int
    width: float = Field(description="In points for a PDF, and in pixels for an image.")
    height: float
    turn: int = Field(description="The quarter turns clockwise that would stand its text upright.")
    words: list[WordOut]


def _bytes_of(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"responses": {200: {"description": "OK", "content": content}}}


@router.get("/projects/{slug}/originals/{path:id}", openapi_extra=_bytes_of("application/octet-stream"))
def get_original(request: Request, slug: str, id: str) -> Any:
    """The file that the document was read from, if the project kept it."""
    project = project_for(request.user, READ, slug=slug)
    return download(project, request.user, document_named(project, id))


@router.get("/projects/{slug}/pages/{number}/{path:id}", response=PageOut)
def get_page(request: Request, slug: str, number: PageNumber, id: str) -> Any:
    """Where each word of a page stands, in shares of the page from its top left corner."""
    project = project_for(request.user, READ, slug=slug)
    page = opened_page(project, request.user, document_named(project, id), number)
    return vars(page) | {"words": [word._asdict() for word in layout_of(page).words]}


@router.get("/projects/{slug}/page-images/{number}/{path:id}", openapi_extra=_bytes_of("image/jpeg"))
def get_page_image(request: Request, slug: str, number: PageNumber, id: str) -> Any:
    """The page as its file shows it, which is what a span's `boxes` are measured on."""
    project = project_for(request.user, READ, slug=slug)
    page = opened_page(project, request.user, document_named(project, id), number)
    return HttpResponse(page_jpeg(page, turned=False), "image/jpeg")
