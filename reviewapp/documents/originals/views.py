from base64 import b64encode

from django import forms
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from reviewapp.audit.chain import log_access
from reviewapp.documents.models import Document
from reviewapp.documents.originals.downloads import download, opened_page
from reviewapp.documents.originals.leaves import Leaf, crops
from reviewapp.documents.originals.pictures import page_jpeg
from reviewapp.documents.texts import documents_of
from reviewapp.projects.access import READ, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project

_LINES_AROUND = 8  # More than are on show, so that an edge can move without another request.


class StretchForm(forms.Form):
    start = forms.IntegerField(min_value=0, max_value=2**30)
    end = forms.IntegerField(min_value=0, max_value=2**30)


class PictureForm(forms.Form):
    top = forms.FloatField(required=False, min_value=0, max_value=1)
    bottom = forms.FloatField(required=False, min_value=0, max_value=1)
    close = forms.BooleanField(required=False)


def _document(project: Project, document_id: int) -> Document:
    return get_object_or_404(documents_of(project).only("name"), id=document_id)


@require_safe
@project_view(READ)
def original(request: Request, project: Project, document_id: int) -> HttpResponseBase:
    return download(project, request.user, _document(project, document_id))


@require_safe
@project_view(READ)
def page_words(request: Request, project: Project, document_id: int, number: int) -> HttpResponse:
    return JsonResponse(
        Leaf(opened_page(project, request.user, _document(project, document_id), number)).as_json()
    )


@require_safe
@project_view(READ)
def page_picture(request: Request, project: Project, document_id: int, number: int) -> HttpResponse:
    page = opened_page(project, request.user, _document(project, document_id), number)
    asked = cleaned(PictureForm(request.GET))
    band = asked["top"] or 0.0, asked["bottom"] or 1.0
    return HttpResponse(page_jpeg(page, band, close=asked["close"]), "image/jpeg")


@require_safe
@project_view(READ)
def crop(request: Request, project: Project, document_id: int) -> HttpResponse:
    """The pictures come inside the reply, so that fetching an item's crop ahead is one request."""
    document, stretch = _document(project, document_id), cleaned(StretchForm(request.GET))
    leaves = [
        leaf.as_json()
        | {"picture": f"data:image/jpeg;base64,{b64encode(page_jpeg(leaf.page, leaf.band)).decode()}"}
        for leaf in crops(document.id, stretch["start"], stretch["end"], _LINES_AROUND)
    ]
    log_access(project, request.user.username, [document.id], "page")
    return JsonResponse({"leaves": leaves})
