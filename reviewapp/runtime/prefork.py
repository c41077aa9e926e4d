"""Imported by a server that forks, so that its processes go on sharing memory."""

import gc
import os

os.register_at_fork(before=gc.freeze)  # A collection writes to every object, which copies its page.
gc.set_threshold(20_000)  # At the default of 700, a batch of spans sets off collections that free nothing.
