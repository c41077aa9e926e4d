"""An email's own document: the body that a mail program shows, with its headers as metadata."""

import re
from collections.abc import Iterable
from dataclasses import replace

from extraction.formats.assembly import build
from extraction.formats.documents import html
from extraction.formats.documents.mail import damage, forms
from extraction.formats.documents.mail.message import Alternatives, Body, Mail, Text
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.spans import LEFT_OUT, Document, Doubt, Issue

_OTHER_FIGURES = (
    "Another form of its body, which mail programs do not show, has other figures, signs or currencies, "
    "and was left out."
)
_ARMOURED = "-----BEGIN PGP MESSAGE-----"
_UUENCODED = re.compile(r"^begin [0-7]{3} .{1,200}\n[!-M][ -`]+$", re.MULTILINE)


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
    issues = [*(Issue(LEFT_OUT, message) for message in (*omissions, *mail.notes)), *shown.issues]
    document = replace(
        document,
        doubts=shown.doubts,
        issues=tuple({issue.message: issue for issue in issues}.values()),
        escalated=bool(omissions) or shown.escalated,
    )
    return damage.doubt_garbled_lines(document)


def _shown(source: Source, body: Body) -> Document:
    return _joined(_text(source, part) if isinstance(part, Text) else _chosen(source, part) for part in body)


def _text(source: Source, text: Text) -> Document:
    shown = _page(source, text.content) if text.is_html else _plain(text.content)
    return damage.doubt_last_line(shown) if text.is_cut else shown


def _plain(content: str) -> Document:
    return damage.doubt_markup(Document(content.replace("\r\n", "\n").strip()))


def _page(source: Source, markup: str) -> Document:
    try:
        shown = html.shown(source, markup, is_email=True).finish()
    except UnusableFile as error:  # Its attachments, and its plain form, can still be read.
        issue = Issue(LEFT_OUT, f"Its formatted body could not be read: {error.problem.message}")
        return Document("", issues=(issue,), escalated=True)
    words = shown.text.rstrip()
    doubts = (Doubt(min(one.start, len(words)), min(one.end, len(words)), one.reason) for one in shown.doubts)
    return replace(shown, text=words, doubts=tuple(doubts) if words else ())


def _chosen(source: Source, alternatives: Alternatives) -> Document:
    """The last form that has any text, as RFC 2046 says. What only another form holds is reported."""
    every = [_shown(source, form) for form in alternatives.forms]
    with_text = [form for form in every if form.text.strip()]
    if not with_text:
        return _joined(every)
    *hidden, shown = with_text
    if every[-1].escalated and not every[-1].text:
        shown = _joined([shown, every[-1]])
    if alternatives.may_differ and hidden and not forms.says_the_same(hidden[0].text, shown.text):
        return _joined([*hidden, shown])
    if differing := [form for form in hidden if forms.has_other_figures(form.text, shown.text)]:
        issues = (*shown.issues, Issue(LEFT_OUT, _OTHER_FIGURES))
        is_stub = any(forms.is_stub(form.text, shown.text) for form in differing)
        return replace(shown, issues=issues, escalated=shown.escalated or is_stub)
    return shown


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
