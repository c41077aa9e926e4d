"""The database backend, on a connection of the test's own."""

import pytest
from django.db import connection, connections

from reviewapp.db.rows import query


@pytest.fixture
def other(db):
    made = connections.create_connection("default")
    made.connect()
    yield made
    made.close()


def test_a_connection_in_use_is_checked_without_a_query(other):
    assert other.is_usable()
    with other.cursor() as cursor:
        cursor.execute("SELECT 'the last'")
    assert other.is_usable()
    last = query("SELECT query FROM pg_stat_activity WHERE pid = %s", other.connection.info.backend_pid)
    assert last == [("SELECT 'the last'",)]


def test_a_connection_that_the_server_ended_is_not_usable(other):
    assert other.is_usable()
    pid = other.connection.info.backend_pid
    assert query("SELECT pg_terminate_backend(%s, 60000)", pid) == [(True,)]
    assert not other.is_usable()


def test_a_repeated_statement_is_prepared_and_one_of_the_orms_is_not(db):
    for number in range(3):
        assert query("SELECT %s AS hot", number) == [(number,)]
        with connection.cursor() as cursor:
            cursor.execute("SELECT %s AS cold", [number])
    prepared = [text for (text,) in query("SELECT statement FROM pg_prepared_statements")]
    assert "SELECT $1 AS hot" in prepared
    assert not any("cold" in text for text in prepared)
