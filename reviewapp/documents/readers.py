"""Finding the documents whose text came from a reader that has since been corrected."""

from django.db.models import Q

from extraction.formats.registry import FORMATS


def by_old_readers() -> Q:
    """Release 0.1 recorded no reader, so for its documents the names of their files must tell."""
    revised = [format for format in FORMATS.values() if format.revision > 1]
    earlier = [f"{format.name}/{number}" for format in revised for number in range(1, format.revision)]
    endings = "|".join(ending[1:] for format in revised for ending in format.extensions)
    from_file = Q(name__iregex=rf"\.({endings})($|[#:])") | Q(upload__name__iregex=rf"\.({endings})$")
    return Q(reader__in=["", *earlier]) & (~Q(reader="") | from_file | ~Q(pages=[]))
