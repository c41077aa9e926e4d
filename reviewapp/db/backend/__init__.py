"""Django's Postgres backend, with fewer trips to the server. Django looks for it in `base`."""
