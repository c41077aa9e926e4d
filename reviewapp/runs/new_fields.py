"""What a document has never been asked for, and guessing such fields without the project's engines."""

from collections.abc import Collection

from extraction.pipeline import Pipeline
from extraction.records.names import outside_tables, rows_of
from reviewapp.documents.doubtful_ranges import PIPELINE_FIELDS, pipeline_input
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.review.models import GONE, Answer
from reviewapp.runs.models import Run
from reviewapp.runs.predictions import latest_passes
from reviewapp.runs.setups import pipeline_of, unsaved_run
from reviewapp.runs.store import Store


def guessing_run(project: Project) -> Run:
    """It is saved only once it has something to say."""
    unsaved = Run(project=project, fingerprint="guesses", engines={"rules": "guesses"}, settings={})
    return project.runs.filter(fingerprint=unsaved.fingerprint).first() or unsaved


def save_guessing_run(store: Store) -> None:
    if store.run.pk is None:
        defaults = {"engines": store.run.engines, "settings": {}}
        store.run = store.project.runs.get_or_create(fingerprint=store.run.fingerprint, defaults=defaults)[0]


def new_fields(store: Store, document: Document) -> list[str]:
    answers = store.writer.in_play(document.id)
    known = {own.label for own in answers if not own.owner_id and own.status != Answer.Status.RETIRED}
    return [name for name in outside_tables(store.fields) if name not in known]


def has_new_columns(store: Store, document: Document) -> bool:
    """Whether one of its rows has never been asked for a column. No guess can fill that."""
    schema = store.writer.definitions.schema
    cells = [own for own in store.writer.in_play(document.id) if not own.owner_id]
    known = {own.label for own in cells if own.status != Answer.Status.RETIRED}
    rows = {row for own in cells if own.status not in GONE and not own.is_blank for row in rows_of(own.label)}
    return schema is not None and any(name not in known for row in rows for name in schema.cells_of_row(row))


def asked_otherwise(project: Project, document_ids: Collection[int]) -> set[int]:
    """Those for which the language model was last told something else of a field than it would be now."""
    passes = latest_passes(document_ids, engine="llm")
    now = _questions(unsaved_run(project, pipeline_of(project, engines=False)))
    outdated = {
        run.id
        for run in Run.objects.filter(id__in={own.run_id for own in passes.values()})
        if any(now.get(name, then) != then for name, then in _questions(run).items())
    }
    return {id for id, own in passes.items() if own.run_id in outdated}


def _questions(run: Run) -> dict[str, tuple[object, ...]]:
    """Each field's type, guideline and choices. A model is not told whether a field is required."""
    types, fields = run.settings.get("labels", {}), run.settings.get("fields", {})
    return {name: (types.get(name), many, *told) for name, (many, _, *told) in fields.items()}


def fill_new_fields(store: Store, document: Document) -> int:
    """Gives how many values it proposed. A document that is still to be processed gets them then."""
    new = new_fields(store, document)
    if not new or document.state != Document.State.DONE:
        return 0
    labels = [label.spec for label in store.project.labels.filter(name__in=new)]
    whole = Document.objects.only(*PIPELINE_FIELDS).get(id=document.id)
    result = Pipeline.of([], labels, store.project.conventions).run(pipeline_input(whole))
    found = result.spans
    if found:
        save_guessing_run(store)
    count = store.suggest(document, found)
    store.leave_blanks(document, new, found, unsure=result.unsure)
    return count
