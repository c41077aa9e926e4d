"""One window of a document, as its page draws it. Every offset is the document's, in code points."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.template.loader import render_to_string

from extraction.records.checking import CHECK_FAILED
from extraction.spans import quote
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.snippets import shortened
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.issues import standing_issues
from reviewapp.review.models import Issue, Item, Remark, Span
from reviewapp.review.record_checks import failed_checks, others_asked
from reviewapp.review.rulings import rulers, why_bound
from reviewapp.review.shapes import as_parts
from reviewapp.review.verdicts import offered
from reviewapp.workbench.link_calls import BLIND, connections_of
from reviewapp.workbench.listings import answer_in_words, disguised, statuses
from reviewapp.workbench.options import MOST, parts_of
from reviewapp.workbench.passages import passage

SIZE = 20_000
MARGIN = 300  # Windows overlap, so that a span can be marked across the place where they meet.
_LONGEST = 100_000  # How far a window stretches to hold a span that begins in it.
_MOST_ISSUES, _MOST_CANDIDATES, _MOST_REPLIES, _LONGEST_REPLY = 200, 20, 20, 50_000
_SCORE = re.compile(r"""(confidence\\?["']?\s*:\s*["']?)[-+.\deE]+""")


@dataclass(frozen=True, slots=True)
class Window:
    """The `number`th of `count` equal stretches, from 0. A span belongs to the one that it starts in."""

    number: int
    count: int
    size: int

    @classmethod
    def around(cls, document: Document, at: int) -> "Window":
        count = max(-(-document.length // SIZE), 1)
        size = max(-(-document.length // count), 1)
        return cls(min(at // size, count - 1), count, size)

    @property
    def start(self) -> int:
        return self.number * self.size

    @property
    def end(self) -> int:
        return self.start + self.size


def contents(project: Project, user: User, document: Document, window: Window) -> dict[str, Any]:
    text, living = document.text, Span.within(document).exclude(status=Span.Status.RETIRED)
    low = max(window.start - MARGIN, 0)
    ends = living.filter(start__gte=window.start, start__lt=window.end).values_list("end", flat=True)
    high = min(max([window.end, *filter(None, ends)]), window.end + _LONGEST) + MARGIN
    shown = passage(text[low:high], low, len(text))
    low, high = shown["offset"], shown["offset"] + len(shown["text"])
    inside = living.filter(start__lt=high, end__gt=low).order_by("start")
    spans = list(inside.select_related("prediction").defer("prediction__sketch"))
    items = {item.answer_id: item for item in document.items.filter(state=Item.State.OPEN, answer__in=spans)}
    status, comments = statuses(project, spans), _comments(user, spans, items)
    ruled, hidden = rulers(document.id, [span.id for span in spans]), disguised(project, [document.id])
    definitions, failed = Definitions(project), failed_checks(document.id)
    marks = [
        _mark(project, user, text, span, items.get(span.id), comments[span.id], ruled.get(span.id))
        | {"status": status[span.id], "value": span.value and answer_in_words(definitions, span)}
        | _last_of(span, failed)
        for span in spans
    ]
    found = issues(project, document, window)
    taken = {(parts_of(span), span.label) for span in spans if span.status != Span.Status.REJECTED}
    places = {parts for parts, _ in taken}
    marks += [
        {name: mark[name] for name in ("id", "parts", "label", "key")} | {"status": "candidate"}
        for issue in found
        for mark in issue["candidates"]
        if mark["here"]
        and not ((mark["parts"], mark["label"]) in taken if mark["label"] else mark["parts"] in places)
    ]
    pages = [(at, number) for number, at in enumerate(document.pages, 1) if low <= at < high]
    to_review = Q(status=Span.Status.NEEDS_REVIEW) | Q(id__in=hidden)
    waiting = living.filter(to_review).order_by("start").values_list("id", flat=True)
    ordered = living.order_by("start", "-end").values_list("id", flat=True)
    return {
        "passage": shown,
        "pages": pages,
        "marks": marks,
        "connections": connections_of(definitions, user, document, spans),
        "complete": document.complete,
        "escalated": document.escalated
        and document.items.filter(answer=None, state=Item.State.OPEN).exists(),
        "counts": _counts(living.exclude(id__in=hidden)) + Counter(needs_review=len(hidden)),
        # Where the keys lead when they run off the window.
        "before": ordered.filter(end__lte=low).last(),
        "after": ordered.filter(start__gte=high).first(),
        "waiting": waiting.filter(start__gte=high).first() or waiting.filter(end__lte=low).first(),
    }


def outline(document: Document, window: Window) -> list[dict[str, int]]:
    """Every window, with how many spans in it need review."""
    waiting = (
        Span.within(document)
        .filter(status=Span.Status.NEEDS_REVIEW)
        .annotate(window=F("start") / window.size)
    )
    found = dict(waiting.order_by().values_list("window").annotate(count=Count("*")))
    return [{"at": n * window.size, "waiting": found.get(n, 0)} for n in range(window.count)]


def issues(project: Project, document: Document, window: Window) -> list[dict[str, Any]]:
    """The latest issues, but for failed checks, which stand with the fields.

    The first candidates in the window have a digit, which stays theirs.
    """
    labels = set(project.labels.values_list("name", flat=True))
    standing = standing_issues([document.id]).exclude(kind=CHECK_FAILED, run=None)
    latest = reversed(standing.order_by("-id")[:_MOST_ISSUES])
    found, numbered = [], 0
    for issue in {(i.kind, i.message, i.line, str(i.candidates)): i for i in latest}.values():
        candidates = []
        for index, (start, end) in enumerate(issue.candidates[:_MOST_CANDIDATES]):
            if 0 <= start < end <= document.length:
                here = window.start <= start < window.end
                numbered += here
                candidates.append(
                    {
                        "id": f"c{issue.id}-{index}",
                        "parts": ((start, end),),
                        "label": issue.label if issue.label in labels else "",
                        "text": shortened(document.text[start:end], 80),
                        "here": here,
                        "key": numbered if here and numbered <= MOST else None,
                    }
                )
        words = {"message": _shown(project, issue.message), "raw": _shown(project, issue.raw[:2_000])}
        found.append(words | {"line": issue.line, "candidates": candidates})
    return found


def replies(project: Project, document: Document) -> list[dict[str, Any]]:
    calls = document.calls.filter(~Q(output="")).order_by("-id").values("id", "model", "output")
    return [
        {"id": call["id"], "model": call["model"], "cut": len(call["output"]) > _LONGEST_REPLY}
        | {"output": _shown(project, call["output"][:_LONGEST_REPLY])}
        for call in reversed(calls[:_MOST_REPLIES])
    ]


def _last_of(span: Span, failed: list[Issue]) -> dict[str, list[str]]:
    """The failed checks of which it is the last cell to be asked about, if there are any."""
    own = (issue for issue in failed if span.label in issue.about["cells"])
    messages = [issue.message for issue in own if not others_asked(span, issue)]
    return {"failures": messages} if messages else {}


def _counts(spans: QuerySet[Span]) -> Counter[str]:
    return Counter(dict(spans.order_by().values_list("status").annotate(count=Count("*"))))


def _comments(user: User, spans: list[Span], items: dict[Any, Item]) -> dict[int, list[tuple[str, str]]]:
    """During a double review, even a comment could give the other reviewer's answer away."""
    blind = {span_id for span_id, item in items.items() if item.stage in BLIND}
    remarks = Remark.objects.filter(decision__answer__in=spans).exclude(comment="").order_by("decision")
    found = defaultdict(list)
    for span_id, who, comment in remarks.values_list(
        "decision__answer", "decision__user__username", "comment"
    ):
        if span_id not in blind or who == user.username:
            found[span_id].append((who, comment))
    return found


def _shown(project: Project, words: str) -> str:
    return words if project.shows_scores else _SCORE.sub(r"\1…", words)


def _mark(
    project: Project,
    user: User,
    text: str,
    span: Span,
    item: Item | None,
    comments: list[tuple[str, str]],
    ruler: User | None,
) -> dict[str, Any]:
    answered = span.status in (Span.Status.VERIFIED, Span.Status.REJECTED)
    locked = _why_locked(project, user, item) if item else why_bound(project, user, ruler)
    reopenable = bool(locked and not item and project.can_decide)
    options = [
        row
        | {
            "parts": row.get("parts") or [(row["start"], row["end"])],
            "label": row.get("label") or span.label,
            "text": shortened(quote(text, row["start"], row["end"], as_parts(row.get("parts", ())))),
        }
        for row in (offered(span, item)[:MOST] if project.can_decide and not (answered or locked) else [])
        if row["start"] is not None
    ]
    details = {
        "project": project,
        "span": span,
        "item": item,
        "ruler": ruler,
        "reopenable": reopenable,
        "options": options,
        "comments": comments,
        "confidence": span.confidence if project.shows_scores and not answered else None,
        "notes": span.prediction.notes if span.prediction and not answered else "",
    }
    return {
        "id": span.id,
        "version": span.version,
        "parts": parts_of(span),
        "label": span.label,
        "locked": locked,
        "queued": item is not None,
        "needsTwo": item is not None and item.stage in BLIND,
        "reopenable": reopenable,
        "options": [{"parts": option["parts"], "label": option["label"]} for option in options],
        "details": render_to_string("workbench/details.html", details),
    }


def _why_locked(project: Project, user: User, item: Item) -> str:
    if item.stage == Item.Stage.REFERRED:
        return "" if project.can_manage else "It was referred to an admin."
    if item.stage == Item.Stage.DISPUTED and (project.can_manage or user.id not in item.answered_by):
        return "Two reviewers disagree. Open it in Review, which shows both answers."
    if item.stage == Item.Stage.DISPUTED:
        return "Another reviewer disagrees with you. A third one or an admin will settle it."
    if user.id in item.answered_by:
        return "You have answered. It is waiting for another reviewer."
    return ""
