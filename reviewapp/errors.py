"""The refusals that a person can act on, and how a page shows them. The API sends the same words as JSON."""

import sys
from collections.abc import Callable
from http import HTTPStatus

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from extraction.errors import InputError
from reviewapp import disk


class ConflictError(Exception):
    """Someone else got there first. The message says who did what."""


_STATUSES = {InputError: 422, ConflictError: 409, PermissionDenied: 403, Http404: 404, RequestDataTooBig: 413}
_HEADINGS = {403: "Not allowed", 404: "Not found", 409: "That cannot be done now", 413: "Too large"}
REFUSALS = tuple(_STATUSES)


def describe(error: Exception) -> tuple[int, str]:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if status == 413:
        return status, "The request is too large. Upload long texts as a file."
    worded = error.args and isinstance(error.args[0], str)
    if status == 404 and not worded:
        return status, "There is nothing at this address."
    return status, str(error) if worded else HTTPStatus(status).description + "."


def refuse(request: HttpRequest, exception: Exception) -> HttpResponse:
    status, message = describe(exception)
    if request.path.startswith("/api/") or not request.accepts("text/html"):
        return JsonResponse({"detail": message}, status=status)
    context = {
        "heading": _HEADINGS.get(status, "That did not work"),
        "message": message,
        "project": getattr(request, "project", None),
        "filtered": status == 422 and request.method == "GET" and request.GET,
    }
    return render(request, "error.html", context, status=status)


def crash(request: HttpRequest) -> HttpResponse:
    """Touches no database, which may be what failed."""
    status, message = 500, "The server failed, and its log has the cause."
    if disk.is_full(sys.exception()):
        status, message = 507, f"{disk.FULL} Try again once there is room."
    if request.path.startswith("/api/") or not request.accepts("text/html"):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(message, status=status, content_type="text/plain")


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DataError) and "NUL" in str(error):  # psycopg refused to send it.
            error = InputError("The request holds a NUL character. Remove it and try again.")
        return refuse(request, error) if isinstance(error, REFUSALS) else None
