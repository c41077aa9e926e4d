"""The job that notices a project's own firm, on its latest invoices and those that were last reviewed.

It looks at a fixed number of them however large the project is, and a job that reads documents only loads the
result.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from extraction.engines.invoices.noticing import Seen, among, own_firm, parties_in
from extraction.labels import Conventions
from extraction.page.grid import Grid
from extraction.values.reader import ValueReader
from reviewapp.audit.models import Head
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.operations.following import bookmark_of
from reviewapp.operations.ledger import finishing
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.review.models import GONE, Answer, Decision, NoticedFirm
from reviewapp.runs.batches import schedule
from reviewapp.runs.own_firm import setting

_DOCUMENTS = 40  # Of the latest, and as many of those last reviewed.
_DECISIONS = 1_000
_LONGEST = 30_000  # Characters. A longer document takes a while to read, and says no more.


def run(job: Job) -> None:
    project = job.project
    sequence = Head.objects.get(project_id=project.id).sequence
    digests = _looked_at(project)
    seen = _seen(project, digests)
    before = setting.noticed(project)
    found = [words for words in own_firm(seen) if words in before or not _is_verified(project, words)]
    again = _to_read_again(project, before, found, seen)
    with finishing(job):
        Project.objects.select_for_update(no_key=True).only("id").get(
            id=project.id
        )  # No erasure is under way.
        if documents_of(project).filter(id__among=digests).count() < len(digests):
            return  # One has gone meanwhile. The bookmark stays, so this job is called again.
        bookmark = bookmark_of(job)
        bookmark.sequence = sequence
        bookmark.save()
        if found != setting.noticed(project):
            NoticedFirm.objects.filter(project=project).delete()
            NoticedFirm.objects.bulk_create(NoticedFirm(project=project, words=words) for words in found)
            schedule(project, again, engines=True, sparing=True)


def _looked_at(project: Project) -> dict[int, str]:
    """The digest of each document's text."""
    short = documents_of(project).filter(length__lte=_LONGEST)
    decided = Decision.objects.filter(project=project).order_by("-id").values_list("document", flat=True)
    reviewed = list(dict.fromkeys(decided[:_DECISIONS]))[:_DOCUMENTS]
    latest = short.filter(state=Document.State.DONE).order_by("-id").values_list("id", "digest")[:_DOCUMENTS]
    return dict(sorted({*latest, *short.filter(id__among=reviewed).values_list("id", "digest")}))


def _seen(project: Project, digests: dict[int, str]) -> list[Seen]:
    cells = defaultdict(list)
    stored = setting.party_cells(project).filter(document__among=digests).select_related("prediction")
    for cell in stored.order_by("id"):
        cells[cell.document_id].append(cell)
    return [_as_seen(_parties(id, digest), cells[id]) for id, digest in digests.items()]


def _as_seen(parties: Sequence[str], cells: Sequence[Answer]) -> Seen:
    standing = [cell for cell in cells if cell.status not in GONE]
    seller = next((cell.value for cell in standing if cell.label.casefold() == setting.SELLER), None)
    verified = [cell.value for cell in standing if cell.value and cell.own_status == Answer.Status.VERIFIED]
    decided = (Answer.Status.VERIFIED, Answer.Status.REJECTED)
    proposals = (cell.prediction for cell in cells if cell.own_status in decided)
    return Seen(parties, seller or "", verified, [one.value for one in proposals if one and one.value])


@lru_cache(maxsize=1024)
def _parties(document_id: int, digest: str) -> tuple[str, ...]:
    """`digest` keeps the cache true to the text."""
    stored = Document.objects.only(*PIPELINE_FIELDS).get(id=document_id)
    return tuple(parties_in(Grid(pipeline_input(stored)), ValueReader(stored.text, Conventions())))


def _is_verified(project: Project, words: str) -> bool:
    """As a seller's, also on an invoice that is no longer looked at."""
    return setting.party_cells(project).filter(status=Answer.Status.VERIFIED, value__iexact=words).exists()


def _to_read_again(
    project: Project, before: Collection[str], now: Collection[str], seen: Sequence[Seen]
) -> dict[int, int]:
    """The length of each document in which we were taken for the seller, or a real seller for us."""
    new = [words for words in now if not among([words], before)]
    gone = [words for words in before if not among([words], now)]
    sellers = [words for invoice in seen for words in (invoice.seller, *invoice.verified)]
    cells = setting.parties_among(project, new) | setting.parties_beside(project, among(gone, sellers))
    return dict(setting.with_party(project, cells).values_list("id", "length"))
