"""The calls that the record screen makes while a person works. Neither changes anything."""

from django.http import JsonResponse
from django.views.decorators.http import require_POST

from extraction.errors import InputError
from extraction.records.names import field_of
from reviewapp.accounts.models import User
from reviewapp.documents.texts import document_numbered
from reviewapp.projects.access import DECIDE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.review.journal import Context, Journal
from reviewapp.review.models import Decision
from reviewapp.workbench.payloads import Checked, Sought, parse
from reviewapp.workbench.records.candidates import as_shown, is_meant_as_typed, matches_for
from reviewapp.workbench.records.entries import Entries
from reviewapp.workbench.records.slots import OpenRecord


def open_record(project: Project, user: User, document_id: int) -> OpenRecord:
    """To be looked at: its journal is never closed."""
    journal = Journal(project, user, Decision.Source.QUEUE, Context())
    return OpenRecord(journal, document_numbered(project, document_id))


@require_POST
@project_view(DECIDE)
def check(request: Request, project: Project) -> JsonResponse:
    """What each entry would come to, and which checks would fail."""
    sent = parse(Checked, request.body)
    return JsonResponse(Entries(open_record(project, request.user, sent.document), sent).as_shown())


@require_POST
@project_view(DECIDE)
def find(request: Request, project: Project) -> JsonResponse:
    """`isValue` says that the typed words are a whole number, date or the like as they stand."""
    sent = parse(Sought, request.body)
    record = open_record(project, request.user, sent.document)
    if field_of(sent.name) not in record.fields:
        raise InputError("The project has no such field.")
    slot = record.empty_slot(sent.name)
    exact, others = matches_for(record, slot, sent)
    return JsonResponse(
        {
            "exact": [as_shown(record, slot, one) for one in exact],
            "others": [as_shown(record, slot, one) for one in others],
            "isValue": is_meant_as_typed(record, slot, sent.typed, others),
        }
    )
