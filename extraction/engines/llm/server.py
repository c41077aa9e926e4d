"""The language model's server. It is no option of the engine, so no project can redirect the key."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from extraction.errors import EngineError

if TYPE_CHECKING:
    import httpx

_VARIABLES = {
    name: f"SPANREVIEW_LLM_{name.upper()}" for name in ("url", "model", "key", "timeout", "concurrency")
}
_AZURE_QUERY = re.compile(r"api-version=[\w.-]{1,40}", re.ASCII)


@dataclass(frozen=True, slots=True)
class ServerSettings:
    """As they were written down. They are checked only when the server is to be asked."""

    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    timeout: str
    concurrency: str
    names: Mapping[str, str]  # What a message calls each of those five.
    transport: "Callable[[], httpx.BaseTransport] | None" = None  # Makes the connections, instead of httpx.
    fault: str = ""  # Why there is no server to ask, where that is known already.

    @classmethod
    def from_environment(cls) -> "ServerSettings":
        url, model, key, timeout, concurrency = (
            os.environ.get(name, "").strip() for name in _VARIABLES.values()
        )
        return cls(url, model, key, timeout, concurrency, _VARIABLES)


@dataclass(frozen=True, slots=True)
class Server:
    endpoint: str = field(repr=False)
    address: str  # The host and port, which is all that a message may show.
    model: str
    key: str = field(repr=False)
    timeout: float
    concurrency: int
    settings: ServerSettings

    @property
    def credentials(self) -> dict[str, str]:
        """Azure takes a key in a header of its own, and only an Entra token as a bearer."""
        if not self.key:
            return {}
        is_azure_key = urlsplit(self.endpoint).query and self.key.count(".") != 2
        return {"Authorization": f"Bearer {self.key}"} | ({"api-key": self.key} if is_azure_key else {})

    @classmethod
    def of(cls, settings: ServerSettings) -> "Server":
        url, model, key, names = settings.url, settings.model, settings.key, settings.names
        if settings.fault:
            raise EngineError(settings.fault)
        if not url or not model:
            raise EngineError(
                f"The llm engine has no {'model' if url else 'server'}. Set {names['url']} to an "
                f"OpenAI-compatible base URL, ending in /v1, and {names['model']} to a model that it serves."
            )
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable():
            raise EngineError(f"Give {names['url']} in the form http://127.0.0.1:8080/v1.")
        if "@" in parts.netloc or (parts.query and not _AZURE_QUERY.fullmatch(parts.query)):
            raise EngineError(
                f"Give {names['url']} with no password, and no query but Azure's api-version, since URLs "
                f"reach logs. A secret belongs in {names['key']}."
            )
        if not (key.isascii() and key.isprintable()):
            raise EngineError(
                f"Check {names['key']}: it holds a line break or another character that no key has."
            )
        # Azure's portal shows the whole address of a deployment, not its base.
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        endpoint = parts._replace(path=path, fragment="").geturl()
        timeout, concurrency = _positive(settings, "timeout", 120), _positive(settings, "concurrency", 4)
        return cls(endpoint, parts.netloc, model, key, timeout, math.ceil(concurrency), settings)


def _positive(settings: ServerSettings, name: str, default: float) -> float:
    try:
        number = float(getattr(settings, name) or default)
    except ValueError:
        number = 0
    if not 0 < number <= 86_400:
        raise EngineError(f"{settings.names[name]} must be a number above 0, such as {default}.")
    return number
