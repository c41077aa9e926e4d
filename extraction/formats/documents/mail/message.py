"""An email, whichever kind of file it came in, and the limits that every kind is held to."""

from dataclasses import dataclass, field

from extraction.formats import limits
from extraction.formats.problems import UnusableFile
from extraction.formats.source import Source

HEADERS = ("from", "to", "cc", "bcc", "reply-to", "date", "subject", "message-id", "in-reply-to")
ENCRYPTED = "It is encrypted. Open it in a mail program, and save its text and attachments from there."


@dataclass(frozen=True, slots=True)
class Text:
    """A part of what the sender wrote."""

    content: str
    is_html: bool = False
    is_cut: bool = False  # Its end is missing.


@dataclass(frozen=True, slots=True)
class Alternatives:
    """One body in several forms, from the plainest to the richest."""

    forms: "list[Body]"
    may_differ: bool = False  # Nothing in the email says that the forms hold the same words.


Body = list[Text | Alternatives]


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str  # It may be empty.
    content: "bytes | Mail"
    media_type: str = ""
    charset: str = ""
    inline: bool = False  # It is shown inside the body.
    is_cut: bool = False  # Its end is missing.


@dataclass(slots=True)
class Mail:
    headers: dict[str, str]  # Those of HEADERS that it has.
    body: Body = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)  # What could not be read. Any escalates the email.
    notes: list[str] = field(default_factory=list)  # What was left out on purpose.


def too_many_parts(source: Source) -> UnusableFile:
    return source.unusable(f"the email has more than the limit of {limits.MAX_MAIL_PARTS:,} parts.")


def check_size(source: Source, size: int) -> None:
    if size > limits.MAX_MAIL_BYTES:
        limit = f"{limits.MAX_MAIL_BYTES:,}"
        raise source.unusable(f"the email is larger than the limit of {limit} bytes. Save its attachments.")
