"""Django for a one-off command, whether or not `up` is running."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from extraction.errors import InputError
from reviewapp.runtime import broker, environment, folder, postgres
from reviewapp.runtime.supervisor import Supervisor


@contextmanager
def django_session(*, any_schema: bool = False) -> Iterator[None]:
    """Set Django up on the data that `up` made, starting the embedded servers for the while if need be.

    Unless `any_schema`, the database must be at this version's schema.
    """
    home = environment.home()
    folder.check_format(home)
    if not environment.variable("DATABASE_URL") and not postgres.exists(home):
        raise InputError(f"There is no data in {home}. Run `spanreview up` first, or set SPANREVIEW_HOME.")
    with servers():
        require_keys()
        with connected():
            if not any_schema:
                from reviewapp.runtime import schema

                schema.require_current()
            yield


def require_keys() -> None:
    for name, variable in environment.KEY_VARIABLES.items():
        if environment.key_text(name) is None:
            raise InputError(
                f"{variable} is not set, and {environment.home()} has no {name}. Set it to the value that "
                "the other services have; for a new deployment, `openssl rand -hex 32` makes one."
            )


@contextmanager
def servers() -> Iterator[None]:
    """Have the embedded servers running: those of `up`, or else our own."""
    with ExitStack() as stack:
        if not environment.variable("DATABASE_URL"):
            home = environment.home()
            folder.create(home)
            lock = folder.Lock(home)
            if _own(lock):
                stack.callback(lock.release)
                supervisor = stack.enter_context(Supervisor(home))
                postgres.start(supervisor)
                if not environment.variable("REDIS_URL"):
                    broker.start(supervisor)
        yield


def _own(lock: folder.Lock) -> bool:
    """Take the lock, or wait until its holder serves."""
    turns = 0
    while not lock.acquire("command"):
        if lock.holder().get("serving"):
            return False
        if (turns := turns + 1) == 30:
            folder.say(f"Waiting for another Spanreview command that is using {environment.home()}.")
        time.sleep(0.1)
    return True


@contextmanager
def connected() -> Iterator[None]:
    """Set Django up and connect, turning an unreachable database into one clear message."""
    import django
    from django.db import DatabaseError, OperationalError, connection, connections
    from psycopg.errors import InsufficientPrivilege, InvalidSchemaName

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.settings")
    django.setup()
    try:
        connection.ensure_connection()
        yield
    except OperationalError as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        remedy = (
            "Check DATABASE_URL" if environment.variable("DATABASE_URL") else "See logs/ in the data folder"
        )
        raise InputError(f"Postgres cannot be used: {cause}. {remedy}.") from None
    except DatabaseError as error:
        refused = next(
            (e for e in _causes(error) if isinstance(e, InsufficientPrivilege | InvalidSchemaName)), None
        )
        if refused is None:
            raise
        name, user = connection.settings_dict["NAME"], connection.settings_dict["USER"] or "USER"
        raise InputError(
            f"Postgres refused: {refused.diag.message_primary}. The user in DATABASE_URL must own the "
            f"database and its tables. A superuser can run ALTER DATABASE {name} OWNER TO {user}, and "
            "REASSIGN OWNED for tables that another user made."
        ) from None
    finally:
        connections.close_all()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
