"""A client for a Spanreview server."""

from typing import Any

from spanreview_client.connection import Connection
from spanreview_client.errors import GateError, MisfitError, RefusedError, SpanreviewError
from spanreview_client.project import Project, json_schema

__all__ = ["Client", "GateError", "MisfitError", "Project", "RefusedError", "SpanreviewError"]


class Client:
    """`url` is the server's, with or without `/api/v1`. A failed request gets `retries` more tries."""

    def __init__(self, url: str, token: str, *, timeout: float = 120, retries: int = 5) -> None:
        self._connection = Connection(url, token, timeout, retries)

    def project(self, slug: str) -> Project:
        return Project(self._connection, slug)

    def create_project(self, slug: str, schema: Any = None, **settings: Any) -> Project:
        """`schema` is a Pydantic model or a JSON Schema. `settings` are those of `POST /projects`.

        A project of that slug and schema that is there already is given as it is, so a script can run again.
        """
        body = {"slug": slug, **settings} | ({} if schema is None else {"schema": json_schema(schema)})
        try:
            self._connection.json("POST", "/projects", json=body)
        except SpanreviewError as error:
            if error.status != 409 or "schema" not in body:
                raise
            if self.project(slug).schema() != body["schema"]:
                raise SpanreviewError(f"{slug} is there, with another schema. Use set_schema.", 409) from None
        return self.project(slug)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
