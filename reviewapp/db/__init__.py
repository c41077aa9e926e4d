"""What the apps need from Postgres beyond Django's ORM: plain SQL, bulk writes and keyset pages."""
