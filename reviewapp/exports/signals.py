"""What an export asks of the apps above this one."""

from django.dispatch import Signal

# Sent outside any transaction, with the `project` and whether the export is `with_proof`. A receiver gives
# what the export's event is to say of the answers that nobody looked at.
export_starting = Signal()

# Sent with the `project`, in a transaction that can only read. A receiver gives the same with its proof, and
# the `checks` that it rests on.
statement_wanted = Signal()
