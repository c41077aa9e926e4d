"""Telling a full disk from other failures."""

import errno

from psycopg.errors import DiskFull

FULL = "A disk of the server is full: the database's, or the one for temporary files. Nothing was lost."


def is_full(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, DiskFull) or (
            isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
