"""What an erasure does to this app's tables."""

from reviewapp.documents.erasers import nothing_to_erase
from reviewapp.quality.models import Sample, Summary

nothing_to_erase(Sample, Summary, because="They hold figures and no text.")
