"""The operator's language-model server. It comes from the environment, so no project can redirect the key."""

import math
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from extraction.errors import EngineError

_PREFIX = "SPANREVIEW_LLM_"
_AZURE_QUERY = re.compile(r"api-version=[\w.-]{1,40}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Server:
    endpoint: str = field(repr=False)
    address: str  # The host and port, which is all that a message may show.
    model: str
    key: str = field(repr=False)
    timeout: float
    concurrency: int

    @property
    def credentials(self) -> dict[str, str]:
        """Azure takes a key in a header of its own, and only an Entra token as a bearer."""
        if not self.key:
            return {}
        is_azure_key = urlsplit(self.endpoint).query and self.key.count(".") != 2
        return {"Authorization": f"Bearer {self.key}"} | ({"api-key": self.key} if is_azure_key else {})

    @classmethod
    def from_environment(cls) -> "Server":
        url, key = _variable("URL"), _variable("KEY")
        if not url or not model_name():
            raise EngineError(
                f"The llm engine has no {'model' if url else 'server'}. Set {_PREFIX}URL to an "
                f"OpenAI-compatible base URL, ending in /v1, and {_PREFIX}MODEL to a model that it serves."
            )
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable():
            raise EngineError(f"{_PREFIX}URL must look like http://127.0.0.1:8080/v1.")
        if "@" in parts.netloc or (parts.query and not _AZURE_QUERY.fullmatch(parts.query)):
            raise EngineError(
                f"{_PREFIX}URL must hold no password, and no query but Azure's api-version, since URLs "
                f"reach logs. Put the key in {_PREFIX}KEY."
            )
        if not (key.isascii() and key.isprintable()):
            raise EngineError(f"{_PREFIX}KEY holds a line break or another character that no key has.")
        # Azure's portal shows the whole address of a deployment, not its base.
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        endpoint = parts._replace(path=path, fragment="").geturl()
        concurrency = math.ceil(_positive("CONCURRENCY", 4))
        return cls(endpoint, parts.netloc, model_name(), key, _positive("TIMEOUT", 120), concurrency)


def model_name() -> str:
    return _variable("MODEL")


def _variable(name: str) -> str:
    return os.environ.get(_PREFIX + name, "").strip()


def _positive(name: str, default: float) -> float:
    try:
        number = float(_variable(name) or default)
    except ValueError:
        number = 0
    if not 0 < number <= 86_400:
        raise EngineError(f"{_PREFIX}{name} must be a number above 0, such as {default}.")
    return number
