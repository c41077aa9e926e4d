"""What an erasure does to this app's tables."""

from reviewapp.documents.erasers import nothing_to_erase
from reviewapp.quality.models import Summary

nothing_to_erase(Summary, because="It holds figures and no text.")
