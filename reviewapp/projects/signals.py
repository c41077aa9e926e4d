"""What a project's settings tell the apps above this one."""

from django.dispatch import Signal

# Sent in the transaction that changed a field, a kind of link or an attribute, with `project` and `user`.
definitions_changed = Signal()

# Sent in the transaction that changed any setting or label, with `project`.
settings_changed = Signal()

# Sent before the trail is locked, in the transaction after which a `member` can no longer review in a
# `project`. The `actor` is a user's name, or empty.
reviewer_leaving = Signal()
