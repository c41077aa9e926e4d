from celery import shared_task

from reviewapp.imports.known_values.erasure import delete_abandoned_tables


@shared_task
def forget_tables() -> None:
    delete_abandoned_tables()
