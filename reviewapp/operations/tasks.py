import threading
import time

from reviewapp.celery import app
from reviewapp.operations import ledger
from reviewapp.operations.wakeups import wake
from reviewapp.projects.counts import fold_tallies

# Half of the io worker's threads, so that slow language models never hold up the sweeper or webhooks.
_SLOTS = threading.BoundedSemaphore(4)
# Celery gives each task a new database connection, which is slow to start, so a task does several short jobs.
_TASK_SECONDS = 2


@app.task
def work(lane: str) -> None:
    if not _SLOTS.acquire(blocking=False):
        return
    began, worked = time.monotonic(), True
    try:
        while worked and time.monotonic() - began < _TASK_SECONDS:
            worked = ledger.run_next(lane)
    finally:
        _SLOTS.release()
    if worked:
        wake(lane)


@app.task
def sweep() -> None:
    ledger.sweep()
    fold_tallies()
