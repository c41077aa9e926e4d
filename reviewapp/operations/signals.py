"""What the job ledger tells the apps above it."""

from django.dispatch import Signal

# Sent outside any transaction, once an attempt at a `job` has ended, however it went.
job_ended = Signal()
