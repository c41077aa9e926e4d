"""Telling the workers that there are jobs. A message may be lost at no cost: the sweeper sends another."""

import logging
import os
import threading
from collections import Counter

from django.db import transaction
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from reviewapp.celery import app

logger = logging.getLogger(__name__)

MOST_CALLS = 8  # Each worker that finishes a job calls for the next, so a few messages start any number.


def wake(lane: str, count: int = 1) -> None:
    try:
        for _ in range(min(count, MOST_CALLS)):
            app.send_task(
                "reviewapp.operations.tasks.work", [lane], queue=lane, expires=60, ignore_result=True
            )
    except (BrokerError, RedisError, OSError):
        logger.warning("The broker does not answer. The sweeper will send the work when it is back.")


def wake_on_commit(lane: str, count: int = MOST_CALLS) -> None:
    """It returns at once, so that no request waits for a broker that hangs."""
    transaction.on_commit(lambda: _courier.add(lane, count))


class _Courier:
    """Sends from one thread, which lives while there is something to send. Waiting calls add up."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._owed: Counter[str] = Counter()
        self._thread: threading.Thread | None = None

    def add(self, lane: str, count: int) -> None:
        with self._lock:
            self._owed[lane] += count
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._send_all, name="wakeups", daemon=True)
                self._thread.start()

    def _send_all(self) -> None:
        while True:
            with self._lock:
                if not self._owed:
                    self._thread = None
                    return
                lane, count = self._owed.popitem()
            wake(lane, count)


_courier = _Courier()
