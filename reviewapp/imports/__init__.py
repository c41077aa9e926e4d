"""Taking files in: the upload, the job that reads it into documents, and the pages that follow it."""
