"""Attachments that hold their own email's body and attachments: winmail.dat, and S/MIME."""

import re
from dataclasses import replace

from asn1crypto import cms

from extraction.formats import limits
from extraction.formats.detection import extension
from extraction.formats.documents.mail import mime, tnef
from extraction.formats.documents.mail.message import ENCRYPTED, Alternatives, Attachment, Mail
from extraction.formats.problems import UnusableFile
from extraction.formats.registry import TNEF
from extraction.formats.source import Source

_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_RIGHTS_MANAGED = "application/x-microsoft-rpmsg-message"
_MIME_HEADER = re.compile(rb"\s*[\w-]+:")


def unwrapped(source: Source, mail: Mail, depth: int = 0) -> Mail:
    """The email as a mail program shows it, with what each wrapper holds in that wrapper's place."""
    whole = Mail(mail.headers, mail.body, [], list(mail.omissions), list(mail.notes))
    for attachment in mail.attachments:
        try:
            inner = _opened(source, attachment) if depth < limits.MAX_ATTACHMENT_DEPTH else None
        except UnusableFile as error:
            inner = Mail({}, omissions=[f"A part of it could not be unpacked: {error.problem.message}"])
        if inner is None:
            whole.attachments.append(attachment)
            continue
        inner = unwrapped(source, inner, depth + 1)
        whole.headers = inner.headers | whole.headers
        if inner.body:
            whole.body = [Alternatives([whole.body, inner.body], may_differ=True)]
        whole.attachments += inner.attachments
        whole.omissions += inner.omissions
        whole.notes += inner.notes
    return whole


def _opened(source: Source, attachment: Attachment) -> Mail | None:
    """None if it is no wrapper."""
    data, kind, end = attachment.content, attachment.media_type, extension(attachment.name)
    if isinstance(data, Mail):
        return None
    if data.startswith(TNEF):
        return tnef.parse(source, data)
    if kind == _RIGHTS_MANAGED or end == ".rpmsg":
        return Mail({}, omissions=[ENCRYPTED])
    if kind not in (*_SMIME, "multipart/signed") and end != ".p7m":
        return None
    if _MIME_HEADER.match(data):  # Outlook keeps a signed email whole, as its one attachment.
        return mime.parse(source, data)
    content = _signed_content(data)
    if content is None:
        return Mail({}, omissions=[ENCRYPTED])
    signed_name = attachment.name.removesuffix(attachment.name[-len(".p7m") :])
    if _MIME_HEADER.match(content) and not extension(signed_name):
        return mime.parse(source, content)
    return Mail({}, attachments=[replace(attachment, name=signed_name, content=content, media_type="")])


def _signed_content(data: bytes) -> bytes | None:
    """What a signature encloses, which needs no key. The signature is not checked."""
    try:
        envelope = cms.ContentInfo.load(data)
        if envelope["content_type"].native != "signed_data":
            return None
        content = envelope["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return content if isinstance(content, bytes) else None
