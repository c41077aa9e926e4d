"""A request to a model, as the call log stores it."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from django.conf import settings
from django.db import transaction

from extraction.engines import base
from reviewapp.db.tables import storable
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.runs.models import Call, Run

LEFT_OUT = "(An example from another document. It is not kept here, so that erasing that one leaves no copy.)"


def call_row(call: base.Call, run: Run, document: Document) -> Call:
    fields = asdict(call) | {"request": _without_examples(call), "cost": _cost(call)}
    del fields["example_count"]
    fields = {name: storable(value) if isinstance(value, str) else value for name, value in fields.items()}
    return Call(project_id=run.project_id, run=run, document=document, **fields)


@transaction.atomic
def log_calls(calls: Iterable[base.Call], run: Run, document: Document) -> None:
    """For a run that failed, and stores nothing else. The lock keeps quotations from following an erasure."""
    if lock_documents(run.project, [document.id]):
        Call.objects.bulk_create(call_row(call, run, document) for call in calls)


def _without_examples(call: base.Call) -> str:
    if not call.example_count or not call.request:
        return call.request
    request = json.loads(call.request)
    for message in request["messages"][1 : 1 + 2 * call.example_count]:
        message["content"] = LEFT_OUT
    return json.dumps(request, ensure_ascii=False)


def _cost(call: base.Call) -> float | None:
    """What the server reports, or else what the operator's prices give."""
    if call.cached:
        return 0
    if call.cost is not None:
        return call.cost
    if not settings.LLM_PRICES or call.prompt_tokens is None or call.completion_tokens is None:
        return None
    for_prompts, for_replies = settings.LLM_PRICES
    return (call.prompt_tokens * for_prompts + call.completion_tokens * for_replies) / 1_000_000
