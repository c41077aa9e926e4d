"""Long work: the job ledger, and the operations that people start, watch and cancel."""
