import logging
import threading

from django.db import connection

from reviewapp.celery import app

logger = logging.getLogger(__name__)

# Senders are threads of their own, one for each endpoint, so that a slow receiver takes none of the worker's.
_SENDERS = threading.BoundedSemaphore(8)

_OWED = """
SELECT e.id FROM webhooks_endpoint e JOIN audit_head head USING (project_id)
WHERE e.active AND e.free_at <= statement_timestamp() AND (e.sequence < head.sequence OR EXISTS (
    SELECT FROM webhooks_delivery
    WHERE endpoint_id = e.id AND state = 'pending' AND due_at <= statement_timestamp()
)) ORDER BY e.free_at
"""


@app.task
def dispatch() -> None:
    for endpoint_id in owed():
        if not _SENDERS.acquire(blocking=False):
            break
        threading.Thread(target=_send, args=[endpoint_id], name="webhook", daemon=True).start()


def owed() -> list[int]:
    """The endpoints that have something to get and no sender, the longest waiting first."""
    with connection.cursor() as cursor:
        cursor.execute(_OWED)
        return [endpoint_id for (endpoint_id,) in cursor]


def _send(endpoint_id: int) -> None:
    try:
        from reviewapp.webhooks.deliveries import serve

        serve(endpoint_id)
    except Exception:
        logger.exception("The sender of webhook %s failed. Another starts when its lease ends.", endpoint_id)
    finally:
        _SENDERS.release()
        connection.close()
