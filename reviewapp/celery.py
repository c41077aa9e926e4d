"""The Celery application. Messages only wake a worker: the work itself is in Postgres."""

import os

from celery import Celery
from celery.signals import worker_process_init

from reviewapp.runtime import environment, priority

# Celery would let another program's variables, such as CELERY_BROKER_URL, override what is set here.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.settings")
os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would load the whole web site into each worker.

PERIODIC = {  # A task's name, and the seconds between its runs.
    "reviewapp.operations.tasks.sweep": 5,
    "reviewapp.runs.tasks.watch": 10,
    "reviewapp.webhooks.tasks.dispatch": 2,
    "reviewapp.training.tasks.watch": 2,
    "reviewapp.runs.tasks.watch_layouts": 2,
    "reviewapp.quality.tasks.watch": 60,
    "reviewapp.workbench.tasks.index": 5,
    "reviewapp.workbench.tasks.recount": 60,
    "reviewapp.imports.tasks.forget_tables": 60,
}

app = Celery("spanreview", broker=environment.broker_url())
app.conf.update(
    task_default_queue="io",
    task_routes={"reviewapp.workbench.tasks.*": {"queue": "work"}},  # Its workers give way to reviewers.
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": 2 * seconds}}
        for task, seconds in PERIODIC.items()
    },
)
app.autodiscover_tasks()


@worker_process_init.connect
def give_way(**_: object) -> None:
    priority.give_way()
