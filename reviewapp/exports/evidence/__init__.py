"""What an auditor reads: the trail, a span's history, and the replay."""
