"""What setting up a project tells the apps above it."""

from django.dispatch import Signal

template_applied = Signal()  # Sent with the new `project`, its `user` and the `template`.
