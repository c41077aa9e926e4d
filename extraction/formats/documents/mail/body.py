"""An email's own document: the body that a mail program shows, with its headers as metadata."""

import re
from collections.abc import Iterable
from dataclasses import replace

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.documents import html
from extraction.formats.documents.mail.message import Alternatives, Body, Mail, Text
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.spans import LEFT_OUT, Document, Doubt, Issue

_UNDECODED = "Some bytes here are not in the character set that the email names."
_OTHER_FIGURES = "Its plainer form, which mail programs do not show, has other figures, and was left out."
_ARMOURED = "-----BEGIN PGP MESSAGE-----"
_UUENCODED = re.compile(r"^begin [0-7]{3} .{1,200}\n[!-M][ -`]+$", re.MULTILINE)
_ADDRESS = re.compile(
    r"\b(?:https?|mailto|cid|tel):\S+|\[image: [^\]\n]{0,200}\]|\b\w{1,80}\.(?:png|jpe?g|gif)"
)
_SAME_WORDS = 0.8  # A form that shares so many of its words with another says the same.


def document_of(source: Source, mail: Mail) -> Document | FileProblem:
    """An email with no body has its subject for a text, so that its attachments have a parent."""
    shown = _shown(source, mail.body)
    omissions = list(dict.fromkeys(mail.omissions))
    if _ARMOURED in shown.text:
        omissions.append("Some of it is encrypted. Open it in a mail program, and save its text from there.")
    if _UUENCODED.search(shown.text):
        omissions.append("A file is uuencoded in its text, and was not read. Save it from a mail program.")
    text = shown.text or mail.headers.get("subject", "")
    if not text:
        cause = " ".join(["the email has no text of its own.", *omissions, *dict.fromkeys(mail.notes)])
        return FileProblem(source.name, None, cause, refused=bool(omissions or not mail.attachments))
    meta = {name.replace("-", "_"): value for name, value in mail.headers.items()}
    document = build(source, {"id": source.id, "text": text, "meta": meta})
    if isinstance(document, FileProblem):
        return document
    undecoded = [Doubt(*run.span(), _UNDECODED) for run in re.finditer("\ufffd+", text)]
    issues = [*(Issue(LEFT_OUT, message) for message in (*omissions, *mail.notes)), *shown.issues]
    return replace(
        document,
        doubts=(*shown.doubts, *undecoded[: limits.MAX_SPANS]),
        issues=tuple({issue.message: issue for issue in issues}.values()),
        escalated=bool(omissions) or shown.escalated,
    )


def _shown(source: Source, body: Body) -> Document:
    return _joined(_text(source, part) if isinstance(part, Text) else _chosen(source, part) for part in body)


def _text(source: Source, text: Text) -> Document:
    if not text.is_html:
        return Document(text.content.replace("\r\n", "\n").strip())
    try:
        shown = html.shown(source, text.content, is_email=True).finish()
    except UnusableFile as error:  # Its attachments, and its plain form, can still be read.
        issue = Issue(LEFT_OUT, f"Its formatted body could not be read: {error.problem.message}")
        return Document("", issues=(issue,), escalated=True)
    words = shown.text.rstrip()
    doubts = (Doubt(min(one.start, len(words)), min(one.end, len(words)), one.reason) for one in shown.doubts)
    return replace(shown, text=words, doubts=tuple(doubts) if words else ())


def _chosen(source: Source, alternatives: Alternatives) -> Document:
    """The last form that has any text, as RFC 2046 says. What only another form holds is reported."""
    every = [_shown(source, form) for form in alternatives.forms]
    forms = [form for form in every if form.text.strip()]
    if not forms:
        return _joined(every)
    *plainer, shown = forms
    if every[-1].escalated and not every[-1].text:
        shown = _joined([shown, every[-1]])
    if alternatives.may_differ and plainer and not _says_the_same(plainer[0].text, shown.text):
        return _joined([*plainer, shown])
    figures = _figures(shown.text) if plainer else set()
    if any(_figures(other.text) - figures for other in plainer):
        issues = (*shown.issues, Issue(LEFT_OUT, _OTHER_FIGURES))
        # With no figure of its own, the richer form is a stub or a picture.
        return replace(shown, issues=issues, escalated=shown.escalated or not figures)
    return shown


def _figures(text: str) -> set[str]:
    """Not those of links, pictures and lists, which only a plain form writes out."""
    text = re.sub(r"(?m)^[ \t>]*\d+[.)]\s", " ", _ADDRESS.sub(" ", text))
    return set(re.findall(r"\d+", text))


def _says_the_same(plain: str, rich: str) -> bool:
    words, rich_words = (set(re.findall(r"[^\W\d_]+", _ADDRESS.sub(" ", text))) for text in (plain, rich))
    return len(words & rich_words) >= _SAME_WORDS * len(words)


def _joined(parts: Iterable[Document]) -> Document:
    text, escalated = "", False
    doubts: list[Doubt] = []
    issues: list[Issue] = []
    for part in parts:
        if text and part.text:
            text += "\n\n"
        doubts += (Doubt(len(text) + one.start, len(text) + one.end, one.reason) for one in part.doubts)
        issues += part.issues
        text += part.text
        escalated |= part.escalated
    return Document(text, doubts=tuple(doubts), issues=tuple(issues), escalated=escalated)
