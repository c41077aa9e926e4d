"""The API's root: its token check, its errors and its routers."""

import json
from functools import cache, wraps
from importlib import import_module
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from django.urls import register_converter
from django.urls.converters import PathConverter
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import HttpBearer

from reviewapp.accounts.credentials import user_for_token
from reviewapp.accounts.models import User
from reviewapp.api.reference import Reference
from reviewapp.api.schemas import Error
from reviewapp.errors import REFUSALS, describe

ROUTERS = [
    "projects",
    "records",
    "own_firm",
    "members",
    "imports",
    "documents",
    "originals",
    "review",
    "assignments",
    "links",
    "operations",
    "exports",
    "batches",
    "sheets",
    "changes",
    "datasets",
    "webhooks",
    "training",
    "known_values",
    "quality",
    "inspections",
    "audit",
    "erasure",
    "mistakes",
    "language_model",
]


class TextConverter(PathConverter):
    """For a name that the user chose, which may hold slashes and line ends."""

    regex = r"[\s\S]+"


register_converter(TextConverter, "text")


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = user_for_token(token)
        if user:
            request.user = user
        return user


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if request.resolver_match and request.resolver_match.url_name == "add_documents":
            return json.loads(request.body)  # As in a file, a text may hold a lone surrogate.
        return orjson.loads(request.body)  # It refuses NaN and lone surrogates.


class Api(NinjaAPI):
    @property
    def urls(self) -> Any:
        patterns, *names = super().urls
        for pattern in patterns:
            is_root = not str(pattern.pattern)
            view = RedirectView.as_view(url="docs") if is_root else pattern.callback
            pattern.callback = _refusing_in_json(view)
        return patterns, *names

    def get_openapi_schema(self, **_: Any) -> Any:
        return _schema()

    def get_openapi_operation_id(self, operation: Any) -> str:
        """It becomes a method's name in a generated client."""
        return str(operation.view_func.__name__)


@cache
def _schema() -> Any:
    """Every route refuses in the same way, so none has to declare it."""
    schema = NinjaAPI.get_openapi_schema(api)
    schema["components"]["schemas"]["Error"] = Error.model_json_schema()
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for methods in schema["paths"].values():
        for operation in methods.values():
            answers = {code: answer for code, answer in operation["responses"].items() if int(code) < 400}
            operation["responses"] = answers | {"4XX": {"description": "Refused", "content": content}}
    return schema


def _refusing_in_json(view: Any) -> Any:
    @csrf_exempt  # A token is never sent by a browser on its own.
    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> Any:
        if "\0" in request.path:  # Postgres could not even look it up.
            return _error(request, 404, "No name or id holds NUL.")
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        allowed = ", ".join(sorted(response["Allow"].split(", ")))
        response = _error(request, 405, f"This path takes {allowed}.")
        response["Allow"] = allowed
        return response

    return answer


api = Api(
    title="Spanreview",
    version="1",
    description="Send `Authorization: Bearer TOKEN`, with a token from `spanreview token USER` or your "
    "account page. A refusal is JSON with a `detail`. Offsets count code points, and an end is exclusive.",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=StrictParser(),
    docs=Reference(),
    docs_decorator=require_safe,
)
# All are imported first, because the methods of one path share a router, whichever module they are in.
_modules = {name: import_module(f"reviewapp.api.{name}") for name in ROUTERS}
for name, module in _modules.items():
    api.add_router("", module.router, tags=[name])


def _error(request: HttpRequest, status: int, message: str) -> HttpResponse:
    return api.create_response(request, {"detail": message}, status=status)


def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    return _error(request, *describe(error))


for refusal in REFUSALS:
    api.add_exception_handler(refusal, _refused)


@api.exception_handler(AuthenticationError)
def _unknown_token(request: HttpRequest, error: Any) -> HttpResponse:
    response = _error(
        request, 401, "Send Authorization: Bearer TOKEN. `spanreview token USER` makes a token."
    )
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: Any) -> HttpResponse:
    if error.__cause__ and isinstance(error.__cause__, REFUSALS):
        return _refused(request, error.__cause__)
    cause = f": {error.__cause__}" if isinstance(error.__cause__, json.JSONDecodeError) else ""
    return _error(request, error.status_code, f"{error}{cause}")


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    def field(location: tuple[Any, ...]) -> str:
        return ".".join(map(str, location[2 if location[0] == "body" else 1 :])) or location[0]

    return _error(request, 422, " ".join(f"{field(e['loc'])}: {e['msg']}." for e in error.errors))
