"""Finding the documents whose text came from a reader that has since been corrected."""

from django.db.models import Q

from extraction.formats.registry import FORMATS


def by_old_readers() -> Q:
    earlier = (f"{format.name}/{n}" for format in FORMATS.values() for n in range(1, format.revision))
    return Q(reader__in=list(earlier))


def is_other_revision(stored: str, reader: str) -> bool:
    """Whether two readers, such as `pdf/2` and `pdf/3`, may give different text for one file."""
    return stored != reader and stored.partition("/")[0] == reader.partition("/")[0]
