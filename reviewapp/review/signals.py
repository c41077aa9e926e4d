"""What deciding tells the apps above it."""

from django.dispatch import Signal

# Sent in the decision's transaction, with its `project`, when the sample may need more checks.
check_answered = Signal()

# Sent at the end of an undo's transaction, with its `project`, its `user` and the locked `documents`.
decisions_undone = Signal()

# Sent outside any transaction, with the `project`, before items are leased while its `trial_is_due`.
trial_wanted = Signal()
