"""Going over a project's documents again: with the engines, the policy, or new definitions."""

from collections import Counter

from django.urls import reverse

from extraction.engines.llm.record_prompts import is_asked_for
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.runs import batches, rerouting
from reviewapp.runs.batches import schedule
from reviewapp.runs.new_fields import (
    asked_otherwise,
    fill_new_fields,
    guessing_run,
    has_new_columns,
    new_fields,
)
from reviewapp.runs.new_links import NewLinks, guess_links
from reviewapp.runs.router import REROUTE, router_of
from reviewapp.runs.store import Store

RERUN, REDEFINE = "run.again", "answers.redefine"


@operation(RERUN, title="Search every document again")
def rerun(work: Work) -> Result:
    return {"documents": batches.start_rerun(project=work.project, user=work.user)}


def moves_in_words(returned: int, released: int) -> str:
    return f"Accepted values sent back to review: {returned:,}. Waiting values accepted: {released:,}."


def _rerouted(done: Operation) -> Receipt:
    text = moves_in_words(done.result["returned"], done.result["released"])
    if others := done.result.get("links_returned", 0) + done.result.get("cells_returned", 0):
        text += f" Links and attributes sent back to review: {others:,}."
    return Receipt(text, reverse("quality", args=[done.project.slug]), "See Quality")


@operation(REROUTE, title="Apply the threshold again", receipt=_rerouted, in_steps=True)
def reroute(
    work: Work,
    back: bool = True,
    forward: bool = True,
    documents: list[int] | None = None,
    source: int | None = None,
) -> Result:
    """Accept the waiting answers that the policy accepts, return those that it does not, or both."""
    project = work.project
    chosen = rerouting.with_spans(
        project, *((rerouting.ACCEPTED,) if back else ()), rerouting.WAITING, source=source
    )
    moved = work.over_documents(
        chosen if documents is None else chosen.filter(id__among=documents),
        lambda locked: rerouting.route_again(project, locked, back=back, forward=forward, source=source),
        name="rerouted",
    )
    if forward and work.owner:
        with work.step():
            chain.append(project, "policy.release_requested", actor=work.owner.username)
    return {"returned": 0, "released": 0, **moved}


def follow_definitions(
    *,
    project: Project,
    user: User | None,
    documents: list[int] | None = None,
    new_links: NewLinks | None = None,
) -> None:
    """Call it in the transaction that changed a field, a kind of link or an attribute."""
    if documents_of(project).exists():
        given = {name: value for name, value in (("ids", documents), ("new_links", new_links)) if value}
        lifecycle.start(REDEFINE, project=project, user=user, arguments=given)


def _redefined(done: Operation) -> Receipt:
    what = "Links" if "new_links" in done.arguments else "Values"
    count = done.result["filled"] + done.result.get("linked", 0)
    text = f"The documents follow the new settings. {what} proposed for review: {count:,}."
    return Receipt(text, reverse("review", args=[done.project.slug]), "Start reviewing")


@operation(REDEFINE, title="Apply new settings to the documents", receipt=_redefined, in_steps=True)
def redefine(work: Work, ids: list[int] | None = None, new_links: NewLinks | None = None) -> Result:
    """What the settings no longer allow goes out of sight, and what they allow again comes back. A field that
    a document has never been asked for is guessed, even if a person has read that document. A language model
    that fills the schema is asked again where a field is new or has changed. New links are guessed too."""

    def follow(documents: dict[int, Document]) -> Counter[str]:
        store = Store(router_of(work.project), guessing_run(work.project), list(documents.values()))
        lacking = {
            id: own.length
            for id, own in documents.items()
            if new_fields(store, own) or has_new_columns(store, own)
        }
        filled = sum(fill_new_fields(store, document) for document in documents.values())
        linked = sum(guess_links(store, document, new_links or {}) for document in documents.values())
        if entries := store.write():
            touched = sorted({entry["document"] for entry in entries})
            actor = work.owner.username if work.owner else ""
            chain.append(work.project, "answers.redefined", actor=actor, documents=touched, answers=entries)
        if "llm" in work.project.engines and is_asked_for(store.writer.definitions.schema):
            lacking |= {id: documents[id].length for id in sorted(asked_otherwise(work.project, documents))}
            schedule(work.project, lacking, engines=True, sparing=True)
        return Counter(filled=filled, linked=linked)

    chosen = documents_of(work.project) if ids is None else documents_of(work.project).filter(id__among=ids)
    counts = work.over_documents(chosen, follow)
    return {"filled": counts["filled"], "linked": counts["linked"]}
