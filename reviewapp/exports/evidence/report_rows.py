"""What the package's report says of each document and of each of its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from extraction.labels import TABLE
from extraction.records.checking import CHECK_FAILED
from extraction.records.names import field_of, in_words, rows_of, table_of
from extraction.records.rows import in_row_order, renumbered, rows_among
from extraction.spans import page_at, quote
from reviewapp.documents.models import Document, Import, Original, Submission
from reviewapp.exports.contents import id_batches
from reviewapp.exports.evidence.proposers import Proposers
from reviewapp.exports.evidence.sentences import shortened
from reviewapp.exports.evidence.unsealing import readable
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import GONE, Answer, Decision, Issue, Prediction
from reviewapp.review.record_checks import kept_with_a_reason
from reviewapp.review.shapes import as_parts

CONFIRMED = "Confirmed by a person"
CORRECTED = "Corrected by a person"
ENTERED = "Entered by a person"
KNOWN = "Imported as known"
UNSEEN = "Accepted automatically"
WAITING = "Waiting for review"
REJECTED = "Rejected"
_DOCUMENTS_AT_A_TIME = 100
_LONGEST_QUOTE = 600
_VERBS = {
    "accept": "Confirmed",
    "adjust": "Changed",
    "choose": "Changed",
    "reject": "Rejected",
    "add": "Entered",
    "split": "Split off",
    "merge": "Merged",
    "refer": "Referred to an admin",
    "comment": "Commented on",
    "approve": "Approved as a whole",
    "complete": "Read in full",
    "dismiss": "Set aside unread",
}


@dataclass(frozen=True, slots=True)
class Act:
    """A decision that was not undone."""

    verb: str
    who: str
    at: str
    comment: str
    excuses: bool  # Its comment is the reason for keeping values that fail a check.
    former_label: str  # If it gave the answer another.


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    proposed: str
    proposer: str
    stands: str
    outcome: str
    quote: str
    page: str
    acts: Sequence[Act]
    imports: Sequence[Import]  # If it came as known, with one of these.

    @property
    def tone(self) -> str:
        return {UNSEEN: "unseen", WAITING: "waiting", REJECTED: "rejected"}.get(self.outcome, "settled")


@dataclass(frozen=True)
class Section:
    document: Document
    original: Original | None
    rows: Sequence[Row]
    acts: Sequence[Act]  # On the document as a whole.
    failed: Sequence[str]  # Checks.
    excused: Sequence[str]

    @property
    def proposer(self) -> str:
        """If one proposed it all, the rows need not repeat its name."""
        names = {row.proposer for row in self.rows} - {""}
        return names.pop() if len(names) == 1 else ""

    @property
    def is_finished(self) -> bool:
        is_read = self.document.state == Document.State.DONE and not self.needs_reading
        return is_read and not any(row.outcome == WAITING for row in self.rows)

    @property
    def needs_reading(self) -> bool:
        return self.document.escalated and not self.document.complete


@dataclass
class Totals:
    documents: int = 0
    finished: int = 0
    excused: int = 0  # Documents.
    outcomes: Counter[str] = field(default_factory=Counter)
    by_proposer: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    by_person: Counter[str] = field(default_factory=Counter)  # Values.

    def add(self, section: Section) -> None:
        self.documents += 1
        self.finished += section.is_finished
        self.excused += bool(section.excused)
        for row in section.rows:
            self.outcomes[row.outcome] += 1
            self.by_person.update({act.who for act in row.acts})
            self.by_proposer[row.proposer][row.outcome] += 1


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


class _RowNumbers:
    """Names a table's rows by their places, as the record and the sheet do, and not as they are stored."""

    def __init__(self, document: Document, answers: Iterable[Answer]) -> None:
        rows = rows_among(answer.label for answer in answers if answer.status not in GONE)
        by_place = renumbered({row: row for row in rows}, document.row_order)
        self._placed = {row: placed for placed, row in by_place.items()}

    def name(self, cell: str) -> str:
        *_, row = "", *rows_of(cell)
        if row and row not in self._placed:
            return f"{in_words(field_of(cell))} (a removed row)"
        return in_words(self._placed.get(row, "") + cell.removeprefix(row))

    def message(self, message: str) -> str:
        """That of a failed check."""
        words = {in_words(row): in_words(placed) for row, placed in self._placed.items()}
        if not words:
            return message
        stored = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({stored})(?!\d)", lambda found: words[found[1]], message)


class Sections:
    """A project's documents in the order in which they came, read a few at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._definitions, self._proposers = Definitions(project), Proposers(project)
        self._order = {name: at for at, name in enumerate(self._definitions.fields)}

    def __iter__(self) -> Iterator[Section]:
        for ids in id_batches(self._project):
            for at in range(0, len(ids), _DOCUMENTS_AT_A_TIME):
                yield from self._batch(ids[at : at + _DOCUMENTS_AT_A_TIME])

    def _batch(self, ids: Sequence[int]) -> Iterator[Section]:
        answers: dict[int, dict[int, Answer]] = defaultdict(dict)
        stored = Answer.objects.filter(document__among=ids).exclude(status=Answer.Status.RETIRED)
        unneeded = (
            "prediction__sketch",
            "prediction__alternatives",
            "prediction__notes",
            "prediction__flags",
        )
        for answer in stored.select_related("prediction").defer(*unneeded):
            answers[answer.document_id][answer.id] = answer
        failed = defaultdict(list)
        for issue in Issue.objects.filter(document__among=ids, kind=CHECK_FAILED, run=None).order_by("id"):
            failed[issue.document_id].append(issue)
        originals = {own.document_id: own for own in Original.objects.filter(document__among=ids)}
        acts, known = _acts(ids), _imports_of_known(ids)
        kept = kept_with_a_reason(self._project, Document.objects.filter(id__among=ids))
        documents = Document.objects.filter(id__among=ids).select_related("upload__created_by")
        for document in documents.defer("meta", "doubts").order_by("id"):
            own = answers[document.id]
            shown = (a for a in own.values() if not (a.is_blank and a.status == Answer.Status.REJECTED))
            named = in_row_order(rows_among(answer.label for answer in own.values()), document.row_order)
            places = {row: place for place, row in enumerate(named)}
            numbers = _RowNumbers(document, own.values())
            rows = [
                self._row(answer, document, own, acts[document.id, answer.id], numbers, known[document.id])
                for answer in sorted(shown, key=lambda answer: self._place(answer, own, places))
            ]
            messages = [numbers.message(issue.message) for issue in failed[document.id]]
            excused = [numbers.message(failure.message) for failure in kept.get(document.id, ())]
            whole = acts[document.id, None]
            yield Section(document, originals.get(document.id), rows, whole, messages, excused)

    def _row(
        self,
        answer: Answer,
        document: Document,
        others: dict[int, Answer],
        acts: list[Act],
        numbers: _RowNumbers,
        known: Sequence[Import],
    ) -> Row:
        prediction, owner = answer.prediction, others.get(answer.owner_id or 0)
        name = numbers.name(answer.label) + (f" of {numbers.name(owner.label)}" if owner else "")
        stands = self._said(answer, document, is_attribute=bool(owner))
        proposed = self._said(prediction, document, is_attribute=bool(owner)) if prediction else ""
        if owner and (target := others.get(answer.target_id or 0)):
            name = f"Link: {in_words(answer.label)}"
            stands = f"{self._said(owner, document)} → {self._said(target, document)}"
            proposed = stands if prediction else ""
        elif prediction and proposed:
            proposed += _as_it_was(answer, prediction, document, acts)
        outcome = _outcome(answer, stands, proposed)
        if answer.is_blank:
            stands = self._blank(answer, others)
        span = (owner or answer).span
        return Row(
            name,
            proposed,
            self._proposers.of(prediction.run_id, prediction.engines) if prediction and proposed else "",
            "" if outcome == REJECTED else stands,
            outcome,
            shortened(_quote(owner or answer, document), _LONGEST_QUOTE),
            str(page_at(document.pages, span.start)) if span and document.pages else "",
            acts,
            known if answer.settled == Answer.Settled.IMPORT else (),
        )

    def _said(self, own: Answer | Prediction, document: Document, *, is_attribute: bool = False) -> str:
        if own.value is None:
            return shortened(_quote(own, document), _LONGEST_QUOTE)
        return readable(self._definitions, own.label, own.value, is_attribute=is_attribute)

    def _blank(self, blank: Answer, others: dict[int, Answer]) -> str:
        definition = self._definitions.fields.get(blank.label)
        if definition is None or (definition.field == "one" and definition.value_type != TABLE):
            return "(none)"
        standing = (a for a in others.values() if not a.is_blank and a.status != Answer.Status.REJECTED)
        has_some = any(a.label == blank.label or a.label.startswith(f"{blank.label}[") for a in standing)
        return "(no others)" if has_some else "(none)"

    def _place(
        self, answer: Answer, others: dict[int, Answer], places: dict[str, int]
    ) -> tuple[list[tuple[int, int]], list[int]]:
        """Fields come in the schema's order, and then spans in the text's, each with what it owns."""
        head = others.get(answer.owner_id or 0, answer)
        last = len(self._order)
        rows = [(self._order.get(field_of(table_of(row)), last), places[row]) for row in rows_of(head.label)]
        after_any_row = 10**7
        cell = (self._order.get(field_of(head.label), last), after_any_row)
        return [*rows, cell], [head.is_blank, head.start or 0, head.id, head is not answer, answer.id]


def _quote(own: Answer | Prediction, document: Document) -> str:
    if own.start is None or own.end is None:
        return ""
    return quote(document.text, own.start, own.end, as_parts(own.parts))


def _as_it_was(answer: Answer, prediction: Prediction, document: Document, acts: Sequence[Act]) -> str:
    """What a proposal had besides its value that a person then changed: a span's words, or its label."""
    words = _quote(prediction, document)
    had_other_words = (
        answer.kind == Answer.Kind.SPAN and prediction.value and words != _quote(answer, document)
    )
    former = next((act.former_label for act in acts if act.former_label), "")
    said = f" (“{shortened(words)}”)" if had_other_words else ""
    return said + (f", as {in_words(former)}" if former else "")


def _outcome(answer: Answer, stands: str, proposed: str) -> str:
    if answer.status != Answer.Status.VERIFIED:
        return {"auto_accepted": UNSEEN, "needs_review": WAITING}.get(answer.status, REJECTED)
    if answer.settled == Answer.Settled.IMPORT:
        return KNOWN
    if stands == proposed:
        return CONFIRMED
    return CORRECTED if proposed else ENTERED


def _imports_of_known(ids: Sequence[int]) -> dict[int, list[Import]]:
    """By document, those that brought known values for it."""
    brought = Submission.standing().filter(document__among=ids, truth=True).order_by("id")
    pairs = list(dict.fromkeys(brought.values_list("document", "upload")))
    uploads = Import.objects.select_related("created_by").in_bulk({upload for _, upload in pairs})
    imports = defaultdict(list)
    for document, upload in pairs:
        imports[document].append(uploads[upload])
    return imports


def _acts(ids: Sequence[int]) -> dict[tuple[int, int | None], list[Act]]:
    """By document and answer, in the order in which they were made."""
    decisions = Decision.objects.filter(document__among=ids, undone_by=None, action__in=_VERBS).order_by("id")
    columns = "document answer action source before after created_at user__username remark__comment"
    acts = defaultdict(list)
    for made in decisions.values_list(*columns.split(), named=True):
        verb = _VERBS[made.action] + " in bulk" * (made.source == Decision.Source.BULK)
        label = made.before.get("span", {}).get("label", "")
        former = label if made.after and made.after.get("label", label) != label else ""
        comment, excuses = made.remark__comment or "", "excused" in made.before
        act = Act(verb, made.user__username, when(made.created_at), comment, excuses, former)
        acts[made.document, made.answer].append(act)
    return acts
