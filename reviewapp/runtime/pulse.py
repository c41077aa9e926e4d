"""The scheduler's sign of life, for a health check. Unlike a worker, it listens for no messages."""

import socket
from contextlib import suppress
from functools import cache
from typing import Any

import redis
from celery.beat import Scheduler

from reviewapp.runtime import environment

_LASTS_SECONDS = 30


@cache
def _broker() -> redis.Redis:
    return redis.Redis.from_url(environment.redis_url(), socket_timeout=2)


def _key() -> str:
    return f"spanreview:scheduler:{socket.gethostname()}"


class PulsingScheduler(Scheduler):
    """Every period is short, so there is nothing to remember in a file across restarts."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        super().apply_entry(entry, producer)
        with suppress(redis.RedisError):
            _broker().set(_key(), 1, ex=_LASTS_SECONDS)


def scheduler_is_alive() -> bool:
    try:
        return bool(_broker().exists(_key()))
    except redis.RedisError:
        return False
