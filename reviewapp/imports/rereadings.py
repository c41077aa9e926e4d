"""Files that today's readers read differently from the readers that stored them."""

from extraction import spans
from extraction.formats.registry import FORMATS
from reviewapp.documents.models import Document


def reads_differently(stored: Document, read: spans.Document) -> bool:
    """For two texts of one id. Release 0.1 recorded no reader, so any format revised since counts."""
    format = read.reader.partition("/")[0]
    if not stored.reader:
        return format in FORMATS and FORMATS[format].revision > 1
    return stored.reader != read.reader and stored.reader.partition("/")[0] == format
