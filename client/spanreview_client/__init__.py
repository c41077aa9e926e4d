"""A client for a Spanreview server."""

from spanreview_client.connection import Connection
from spanreview_client.errors import GateError, RefusedError, SpanreviewError
from spanreview_client.project import Project

__all__ = ["Client", "GateError", "Project", "RefusedError", "SpanreviewError"]


class Client:
    """`url` is the server's, with or without `/api/v1`. A failed request gets `retries` more tries."""

    def __init__(self, url: str, token: str, *, timeout: float = 120, retries: int = 5) -> None:
        self._connection = Connection(url, token, timeout, retries)

    def project(self, slug: str) -> Project:
        return Project(self._connection, slug)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
