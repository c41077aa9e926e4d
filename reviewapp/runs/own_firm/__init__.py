"""Which firm receives a project's invoices: it is told, or it notices. The `invoices` engine gets both."""
