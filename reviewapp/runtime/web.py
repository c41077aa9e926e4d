"""Gunicorn's settings."""

import os

import reviewapp.runtime.prefork  # noqa: F401

worker_class = "gthread"
threads = 8
preload_app = True
timeout = 120  # For a process that has hung. A thread may stream an export for as long as it takes.
graceful_timeout = 4
keepalive = 5
loglevel = "warning"
accesslog = None  # Paths hold one-time links, and queries hold words from documents.
control_socket_disable = True
worker_tmp_dir = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
