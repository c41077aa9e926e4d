"""What the site says of a package or a trail that someone uploads."""

from dataclasses import dataclass
from typing import IO, Literal, cast

from django.core.files.uploadedfile import UploadedFile

from extraction.errors import InputError
from extraction.formats.limits import MAX_FILE_BYTES
from reviewapp.audit import export
from reviewapp.audit.checkpoints import Checkpoint
from reviewapp.audit.models import Event
from reviewapp.audit.verification import check_file, outcome_of
from reviewapp.audit.verifier import BrokenTrailError
from reviewapp.exports.evidence.sentences import counted
from reviewapp.projects.models import Project

Origin = Literal["this_project", "another_key", "another_project", "differs", "elsewhere"]

_FAILURES = {
    "Broken": "This is not as it was made. Do not rely on it.",
    "Incomplete": "This is incomplete, so it proves nothing.",
    "Not checked": "This could not be checked.",
}
_ORIGINS: dict[Origin, tuple[str, str]] = {
    "this_project": (
        "This is genuine: this site made it, and nothing in it was changed.",
        "Its {sequence:,} events are the very ones that this project’s trail holds.",
    ),
    "another_key": (
        "This agrees with this project’s trail, but the site’s present key did not sign it.",
        "Its {sequence:,} events are the ones that this project’s trail holds. Either the site’s key was "
        "changed since, or someone else signed it again. Its key is {public_key}.",
    ),
    "another_project": (
        "This site signed it and nothing in it was changed, but it is of another project.",
        "It is of the project {project}. Check it there, to compare it with that project’s trail.",
    ),
    "differs": (
        "This site’s key signed it, but this project’s trail now says something else.",
        "The stored trail does not hold its {sequence:,} events. That happens after a restore from a backup, "
        "when an erased project had the same name, or if someone rewrote the trail. Keep this file.",
    ),
    "elsewhere": (
        "This is not from this project, and this site’s key did not sign it.",
        "It agrees with its own signature, but anyone can sign with a key of their own. It calls itself "
        "{project}. Rely on it only if you know whose key this is: {public_key}.",
    ),
}


@dataclass(frozen=True)
class Finding:
    headline: str
    details: list[str]
    origin: Origin | None = None
    checkpoint: Checkpoint | None = None

    @property
    def whole(self) -> bool:
        return self.checkpoint is not None

    @property
    def trusted(self) -> bool:
        return self.origin == "this_project"

    @property
    def tone(self) -> str:
        if self.origin in ("another_key", "another_project"):
            return "warning"
        return "success" if self.trusted else "error"


def examine(project: Project, upload: UploadedFile) -> Finding:
    name = upload.name or "The file"
    if (upload.size or 0) > MAX_FILE_BYTES:
        raise InputError(
            f"{name} has {upload.size:,} bytes, and the most here is {MAX_FILE_BYTES:,}. "
            "The command `spanreview verify-audit` checks a larger one."
        )
    try:
        whole = check_file(cast(IO[bytes], upload.file), name)
    except BrokenTrailError as error:
        return Finding(_FAILURES[outcome_of(error)], str(error).split("\n"))
    closing, head = whole.closing, export.checkpoint(project)
    origin = _origin(project, closing, head["public_key"])
    headline, detail = _ORIGINS[origin]
    details = [detail.format(**closing), *whole.in_words()]
    if origin == "this_project":  # Anyone could have written the figures of another, to be slow to work out.
        statement, is_sound = whole.statement()
        if not is_sound:
            return Finding(_FAILURES["Broken"], [statement])
        details += filter(
            None, [statement, f"It was signed on {closing['at'][:16].replace('T', ' at ')} UTC."]
        )
        if later := head["sequence"] - closing["sequence"]:
            details.append(f"The project’s trail has gained {counted(later, 'event')} since.")
    return Finding(headline, details, origin, closing)


def _origin(project: Project, closing: Checkpoint, own_key: str) -> Origin:
    """An event's hash covers all those before it, so one match is enough."""
    stored = Event.objects.filter(project_id=project.id, sequence=closing["sequence"], hash=closing["hash"])
    if closing["public_key"] != own_key:
        return "another_key" if stored.exists() else "elsewhere"
    if stored.exists():
        return "this_project"
    return "differs" if closing["project"] == project.slug else "another_project"
