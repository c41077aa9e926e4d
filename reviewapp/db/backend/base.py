import selectors
import time
from math import inf
from typing import Any

import psycopg
from django.db.backends.postgresql import base, operations

_TRUSTED_SECONDS = 10  # After a longer silence a firewall may have dropped the connection without a word.


class _Operations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: Any, params: Any) -> Any:
        """psycopg keeps no text of a statement once it is prepared, and the query log needs one."""
        return super().last_executed_query(cursor, sql, params) or sql


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations
    _checked_at = -inf

    def prepared_cursor(self) -> Any:
        """Its statements are planned once for each connection, and again when their tables are analysed.

        The ORM's are not, since their best plans depend on their values.
        """
        cursor = self.cursor()
        assert self.connection is not None
        cursor.cursor = psycopg.Cursor(self.connection)
        return cursor

    def is_usable(self) -> bool:
        """Django asks on every request. A server that ends a connection says so, so silence is an answer."""
        previous, self._checked_at = self._checked_at, time.monotonic()
        trusted = self._checked_at - previous < _TRUSTED_SECONDS and not self.errors_occurred
        if trusted and self.connection is not None and not self.connection.closed:
            with selectors.DefaultSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                if not selector.select(timeout=0):
                    return True
        return super().is_usable()
