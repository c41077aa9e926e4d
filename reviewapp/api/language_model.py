"""The site's language model. Every route is for site admins."""

from typing import Any, Literal

from ninja import Field, Router, Schema, Status

from extraction.engines.llm.server import ServerSettings
from reviewapp.api.schemas import Body
from reviewapp.projects.access import Request
from reviewapp.projects.language_model import server_setup
from reviewapp.projects.language_model.server_setup import MOST_AT_ONCE, MOST_SECONDS, Entered
from reviewapp.projects.language_model.trial import SAMPLE, try_server

router = Router()


class LanguageModelIn(Body):
    url: str = Field(description="An OpenAI-compatible base URL, usually ending in /v1.")
    model: str
    key: str | None = Field(None, description="Null keeps the saved key, and an empty string removes it.")
    timeout: int = Field(120, ge=1, le=MOST_SECONDS, description="Seconds for one request.")
    concurrency: int = Field(4, ge=1, le=MOST_AT_ONCE)


class LanguageModelOut(Schema):
    source: Literal["environment", "saved"] | None = Field(description="Null if there is no server.")
    url: str | None = Field(description="Null if it comes from the environment.")
    model: str | None
    has_key: bool


class TrialSpan(Schema):
    start: int
    end: int
    label: str
    text: str


class TrialOut(Schema):
    works: bool = Field(description="Whether the model found a span in the sample.")
    text: str
    spans: list[TrialSpan]
    problems: list[str]
    seconds: float


def _in_force() -> dict[str, Any]:
    settings = server_setup.server_in_force()
    source = "environment" if ServerSettings.from_environment().url else "saved" if settings.url else None
    url = settings.url if source == "saved" else None
    return {"source": source, "url": url, "model": settings.model or None, "has_key": bool(settings.key)}


@router.get("/language-model", response=LanguageModelOut)
def get_language_model(request: Request) -> Any:
    """The server in force. Its key is never shown."""
    server_setup.require_site_admin(request.user)
    return _in_force()


@router.put("/language-model", response=LanguageModelOut)
def set_language_model(request: Request, body: LanguageModelIn) -> Any:
    """409 if SPANREVIEW_LLM_URL is set, since that wins."""
    server_setup.require_site_admin(request.user)
    server_setup.save_server(user=request.user, entered=Entered(**body.model_dump()))
    return _in_force()


@router.delete("/language-model", response={204: None})
def remove_language_model(request: Request) -> Any:
    """Removes the saved server and its key."""
    server_setup.require_site_admin(request.user)
    server_setup.remove_server(user=request.user)
    return Status(204, None)


@router.post("/language-model/trial", response=TrialOut)
def try_language_model(request: Request) -> Any:
    """Asks the server in force about one sample sentence."""
    server_setup.require_site_admin(request.user)
    tried = try_server(server_setup.server_in_force())
    return vars(tried) | {"works": tried.works, "text": SAMPLE}
